// One passage, read against one question.
#pragma once

#include "question_terms.h"

namespace qagn {

constexpr int32_t kOpeningWords = 4;

// A term by which a passage may be joined to another: a name, a part of one, or a rare word.
struct Handle {
  int32_t term;
  Role role;
  int32_t sentence;  // the title is sentence 0
  int32_t position;  // how many words come before it
  int32_t word;      // its first word's term
  bool is_one_word;
  bool asked;  // the question has it
};

// Words of the question, found as they are or by meaning.
struct Found {
  WordSet exact = 0, alike = 0;

  WordSet any() const { return exact | alike; }
  void operator|=(Found other) { exact |= other.exact, alike |= other.alike; }
};

struct Reading {
  Reading(int32_t passage, const QuestionTerms& question);

  // The question's words among the passage's words from `begin` to `end`.
  Found between(int32_t begin, int32_t end) const;

  int32_t passage;
  int32_t title = kNoTerm;  // or its document, where it has none
  Found found;
  std::vector<Found> sentences, words;
  int32_t best_sentence = 1, title_length = 0;
  WordSet in_phrase = 0, capitalised = 0, repeated = 0;
  WordSet in_whole_mention = 0;  // it has a whole name that the question gives
  WordSet in_own_name = 0;       // the question gives one of its own names
  bool has_whole_name = false, has_title_named = false, has_alias = false, opens_with_title = false;
  int32_t namesakes = 0;  // how many passages own the name that the question gives
  float title_weight = 0;
  std::array<float, kMostQuestionWords> likeness{};
  std::vector<Handle> handles;
};

// A run of one word is as rare as that word.
inline float rarity_of(const QuestionTerms& question, const Handle& handle) {
  const int64_t holders = question.index.holders_of(handle.term).size;
  return question.weight_of(holders, handle.is_one_word ? question.share_of(handle.word) : 0);
}

// The weight of the words found, less those in `known`. One found by meaning counts half.
inline float gain(const QuestionTerms& question, Found found, WordSet known = 0) {
  return 0.5f * (question.weigh(found.exact & ~known) + question.weigh(found.any() & ~known));
}

}  // namespace qagn
