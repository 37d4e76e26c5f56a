// A question as terms of one index. Letter case plays no part.
#pragma once

#include <array>
#include <bitset>
#include <string_view>

#include "thesaurus.h"

namespace qagn {

constexpr int kMostQuestionWords = 24;
using WordSet = uint32_t;  // a bit for each of the question's words

template <class Visit>
void for_each_word(WordSet words, Visit&& visit) {
  for (int word = 0; words; ++word, words >>= 1)
    if (words & 1) visit(word);
}

struct QuestionWord {
  int32_t term;
  int32_t token;  // where it first stands
  float weight;
};

// What it says of a passage that it holds a term.
struct Match {
  WordSet exact = 0;   // the term is this word
  WordSet alike = 0;   // it means nearly the same as these
  WordSet phrase = 0;  // it is a pair or a name made of these
  float likeness = 0;
  bool is_name = false, is_whole_name = false;  // whole, if no longer name in the question holds it
};

class QuestionTerms {
 public:
  QuestionTerms(std::string_view text, const Index& index, const Thesaurus& thesaurus);

  // The term's inverse document frequency. A small corpus says little of it, so general English counts too.
  float weight_of(int64_t holders, float share) const;
  float weight_of(int32_t term) const;
  // Of English passages, those that hold the term, if it is a common word.
  float share_of(int32_t term) const { return thesaurus_.share(thesaurus_.rank(index.terms.keys[term])); }
  float weigh(WordSet set) const { return sums_[0][set & 255] + sums_[1][set >> 8 & 255] + sums_[2][set >> 16]; }
  float total_weight() const { return weigh((1 << kMostQuestionWords) - 1); }

  const Match* match(int32_t term) const {
    if (!maybe_matched_[term % maybe_matched_.size()]) return nullptr;
    const int32_t id = match_ids_.find(term);
    return id == IdTable::kAbsent ? nullptr : &matches_[id];
  }

  const Index& index;
  std::vector<QuestionWord> words;              // the distinct content words in order, or the rarest of them
  std::vector<int32_t> ranks;                   // of every token in the thesaurus, function words too
  std::vector<std::pair<int32_t, int>> likest;  // terms nearly the same as a word, with that word
  std::vector<int32_t> searched;                // the terms that BM25 sums: words and pairs
  std::vector<int32_t> names;                   // those that a passage owns

 private:
  void match_phrases(const std::vector<uint64_t>& keys, const std::vector<WordSet>& sets);
  Match& add_match(int32_t term);
  std::vector<WordSet> choose_words(const Tokens& tokens, const std::vector<uint64_t>& keys);
  void match_names(const Tokens& tokens, const Vocabulary& vocabulary, const std::vector<WordSet>& sets);

  const Thesaurus& thesaurus_;
  std::array<std::array<float, 256>, kMostQuestionWords / 8> sums_;
  std::bitset<1 << 14> maybe_matched_;
  IdTable match_ids_{256};
  std::vector<Match> matches_;
};

}  // namespace qagn
