// A question's gathered passages as the retriever's graph. docs/retrieving.md describes it.
//
// Every feature is a byte, in 64ths. A "gain" is the weight of question words that one passage adds to another.
#pragma once

#include "gathering.h"

namespace qagn {

constexpr int kNeighbourPassages = 8, kMostQuestionTokensRead = 48;

struct Byte {
  uint8_t value = 0;

  void operator=(float feature) { value = static_cast<uint8_t>(std::clamp(feature * 64 + 0.5f, 0.f, 255.f)); }
};

struct PassageFeatures {
  Byte bm25, bm25_share, bm25_rank, chain_share, one_hop, more_hops;
  Byte cover, cover_share, alike_share, word_share, rarest_word, phrase_share, mention_share;
  Byte title_cover, title_named_share, opening_cover, first_sentence_cover, best_sentence_cover;
  Byte named, named_whole, named_by_title, namesakes;
  Byte length, has_title, has_alias, opens_with_title;
  Byte corpus_size, question_weight;
};

// One passage mentions a name of the other, or has a hyperlink to it.
struct MentionFeatures {
  Byte rarity, certain, by_title, asked, namesakes, early, sentence_gain, words_before, words_after;
};

// Where a handle that two passages share stands in one of them.
struct PlaceFeatures {
  Byte in_title, early, sentence_gain, words_near;
};

// What a passage is told of a neighbour.
struct PairFeatures {
  MentionFeatures mentioned, mentions;
  Byte shared_rarity, shared_holders, shared_phrase, shared_run, shared_common, shared_capital, shared_sum;
  PlaceFeatures here, there;
  Byte gain, its_gain, overlap, union_share, same_title;
};

struct WordFeatures {
  Byte weight, in_corpus, capitalised, in_whole_name, position, holders;
};

// Of one question word in one passage.
struct MatchFeatures {
  Byte found, in_subject, in_phrase, in_best_sentence;
};

// Of fixed size, with zeros as padding, so that a batch is an array of them.
struct RetrievalGraph {
  int32_t passage_count, word_count;
  int32_t passages[kMostGathered];
  int16_t tokens[kMostQuestionTokensRead];     // 0 pads, 1 is unknown, and the rest are thesaurus ranks plus 2
  int16_t word_tokens[kMostQuestionWords][3];  // the word, and the tokens before and after it
  WordFeatures words[kMostQuestionWords];
  PassageFeatures features[kMostGathered];
  MatchFeatures matches[kMostGathered][kMostQuestionWords];
  uint8_t neighbours[kMostGathered][kNeighbourPassages];  // a passage's own index pads
  uint8_t leads[kMostGathered][kNeighbourPassages];       // how strongly the neighbour leads to the passage
  PairFeatures pairs[kMostGathered][kNeighbourPassages];
};

// `graph` must be zeroed.
void describe(const QuestionTerms& question, const std::vector<Gathered>& gathered, RetrievalGraph& graph);

}  // namespace qagn
