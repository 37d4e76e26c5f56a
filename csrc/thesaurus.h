// What is known of English words whatever the corpus: how common each is, and which others mean nearly the same.
#pragma once

#include <cmath>

#include "terms.h"

namespace qagn {

class Thesaurus {
 public:
  static constexpr int kNeighbours = 12;
  static constexpr float kRarityUnit = 1 / 16.f;

  // Words come commonest first. `keys` are the low halves of their word keys. The other two have kNeighbours a word.
  Thesaurus(std::vector<uint32_t> keys, const std::vector<uint8_t>& rarities, std::vector<uint16_t> neighbours,
            std::vector<uint8_t> likenesses)
      : keys_(std::move(keys)), neighbours_(std::move(neighbours)), likenesses_(std::move(likenesses)) {
    for (int32_t word = 0; word < count(keys_); ++word) ranks_.insert(keys_[word], word);
    for (const uint8_t rarity : rarities) shares_.push_back(std::exp(-rarity * kRarityUnit));
  }

  int32_t rank(uint64_t key) const { return ranks_.find(static_cast<uint32_t>(key)); }
  // Of English passages, those that hold the word.
  float share(int32_t rank) const { return rank == IdTable::kAbsent ? 0 : shares_[rank]; }

  // Calls visit(key's low half, likeness from 0 to 1), likest first.
  template <class Visit>
  void for_each_neighbour(int32_t rank, Visit&& visit) const {
    if (rank == IdTable::kAbsent) return;
    for (int i = rank * kNeighbours; i < (rank + 1) * kNeighbours && likenesses_[i]; ++i)
      visit(keys_[neighbours_[i]], likenesses_[i] / 255.f);
  }

 private:
  std::vector<uint32_t> keys_;
  std::vector<uint16_t> neighbours_;
  std::vector<uint8_t> likenesses_;
  std::vector<float> shares_;
  IdTable ranks_;
};

}  // namespace qagn
