#include "phrases.h"

#include <algorithm>
#include <numeric>

namespace qagn {

Phrases::Phrases(const std::vector<Tokens>& phrases) : edges_(2 * phrases.size()) {
  states_.reserve(2 * phrases.size());
  first_alike_.reserve(phrases.size());
  for (int32_t phrase = 0; phrase < count(phrases); ++phrase) {
    int32_t state = 0;
    for (const Token& token : phrases[phrase]) {
      const int32_t next = edges_.insert(pair_key(state, token.word), count(states_));
      if (next == count(states_)) states_.push_back({state, token.word, states_[state].depth + 1});
      if (token.word >= count(from_root_)) from_root_.resize(token.word + 1);
      if (state == 0) from_root_[token.word] = next;
      state = next;
    }
    if (states_[state].phrase < 0) states_[state].phrase = phrase;
    first_alike_.push_back(states_[state].phrase);
  }

  std::vector<int32_t> by_depth(states_.size() - 1);
  std::iota(by_depth.begin(), by_depth.end(), 1);
  std::sort(by_depth.begin(), by_depth.end(),
            [&](int32_t a, int32_t b) { return states_[a].depth < states_[b].depth; });
  for (const int32_t id : by_depth) {
    State& state = states_[id];
    if (state.parent) state.fallback = step(states_[state.parent].fallback, state.word);
    state.hit = state.phrase >= 0 ? id : states_[state.fallback].hit;
  }
}

}  // namespace qagn
