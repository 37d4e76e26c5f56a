// Gathers the passages that are worth scoring for a question, by a beam search over chains of passages.
#pragma once

#include "readings.h"

namespace qagn {

constexpr int kMostGathered = 48;

struct Gathered {
  Reading reading;
  float bm25;
  int32_t bm25_rank;
  float chain_score;  // of the best chain that it is in
  int32_t hops;       // how many passages came before it in the chain that found it
  int32_t depth;      // and in its best chain
};

// `bm25` has a score for each passage of the index. A corpus of at most kMostGathered passages is gathered whole.
std::vector<Gathered> gather(const QuestionTerms& question, View<float> bm25);

}  // namespace qagn
