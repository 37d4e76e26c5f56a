// Splits text into tokens that compare without regard to case, accents or spacing.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "lexicon.h"
#include "spelling.h"

namespace qagn {

struct Word {
  Spelling spelling;
  uint64_t hash;
  uint32_t classes;
  int32_t stem;
};

struct Token {
  int32_t word, stem;  // ids in the Vocabulary
  int32_t start, end;  // in code points
  uint32_t classes;
  int32_t sentence;
  bool capital, bracketed;
  bool opens_line = false;  // set only in a Passage

  bool is(uint32_t any_class) const { return classes & any_class; }
  bool is_content() const { return !is(kPunctuation | kFunction); }
};

using Tokens = std::vector<Token>;

// A run of tokens, `end` excluded.
struct Span {
  int32_t begin = 0, end = 0;

  int32_t size() const { return end - begin; }
  bool holds(Span other) const { return begin <= other.begin && other.end <= end; }
};

template <class Sequence>
int32_t count(const Sequence& sequence) {
  return static_cast<int32_t>(sequence.size());
}

// Numbers the distinct words, and their stems, of the texts that it splits.
class Vocabulary {
 public:
  explicit Vocabulary(size_t expected_words = 8)
      : ids_(expected_words), stems_(expected_words), words_(expected_words + 1) {}

  Tokens split(std::string_view text);
  // As split(), whose sentences start with a capital, but in a text with no capitals every stop ends one.
  Tokens split_sentences(std::string_view text);
  // As split(), without learning: a new word has id -1.
  Tokens split_known(std::string_view text) const;

  const Word& operator[](const Token& token) const { return words_[token.word]; }
  bool spells(const Token& token, std::string_view word) const { return (*this)[token].hash == Spelling(word).hash(); }
  uint64_t hash(const Tokens& tokens) const;
  int32_t size() const { return ids_.size(); }
  int32_t stem_count() const { return stems_.size(); }

 private:
  Numbering ids_, stems_;
  std::vector<Word> words_;  // by id, and then some spare
};

}  // namespace qagn
