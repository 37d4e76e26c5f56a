// Finds every occurrence of many phrases in one pass: Aho-Corasick over words.
#pragma once

#include <vector>

#include "tokens.h"

namespace qagn {

class Phrases {
 public:
  explicit Phrases(const std::vector<Tokens>& phrases);

  // The first phrase that has the same words as this one.
  int32_t first_alike(int32_t phrase) const { return first_alike_[phrase]; }

  // Calls found(first alike phrase, span) for each occurrence, by end and then longest first.
  template <class Found>
  void find(const Tokens& tokens, Found&& found) const {
    int32_t state = 0;
    for (int32_t i = 0, size = count(tokens); i < size; ++i) {
      state = step(state, tokens[i].word);
      if (!state) continue;
      for (int32_t hit = states_[state].hit; hit; hit = states_[states_[hit].fallback].hit)
        found(states_[hit].phrase, Span{i + 1 - states_[hit].depth, i + 1});
    }
  }

 private:
  struct State {
    int32_t parent = 0, word = 0, depth = 0, phrase = -1;
    int32_t fallback = 0;  // the longest proper suffix that is a state
    int32_t hit = 0;       // the longest suffix that is a phrase
  };

  int32_t step(int32_t state, int32_t word) const {
    if (static_cast<size_t>(word) >= from_root_.size()) return 0;
    for (; state; state = states_[state].fallback)
      if (const int32_t next = edges_.find(pair_key(state, word)); next != IdTable::kAbsent) return next;
    return from_root_[word];
  }

  std::vector<State> states_{1};
  std::vector<int32_t> from_root_, first_alike_;
  IdTable edges_;
};

}  // namespace qagn
