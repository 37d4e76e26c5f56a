// The 64-bit hashes that stores and models hold, and a flat table keyed by them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace qagn {

// The finaliser of SplitMix64.
constexpr uint64_t mix(uint64_t x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

constexpr uint64_t combine(uint64_t seed, uint64_t value) { return mix(seed * 0x9E3779B97F4A7C15 + value + 1); }

// Open addressing from keys to non-negative ids. Node-based maps would dominate the builder's time.
class IdTable {
 public:
  static constexpr int32_t kAbsent = -1;

  explicit IdTable(size_t expected = 8) {
    while ((size_t{1} << bits_) < 2 * expected) ++bits_;
    slots_.resize(size_t{1} << bits_);
  }

  int32_t find(uint64_t key) const { return slots_[locate(key)].id; }

  // The id that `key` has, which is `id` if the key is new.
  int32_t insert(uint64_t key, int32_t id) {
    Slot& slot = slots_[locate(key)];
    if (slot.id != kAbsent) return slot.id;
    slot = {key, id};
    if (2 * ++size_ > slots_.size()) grow();
    return id;
  }

  // Numbers keys 0, 1, 2, ... in order of first sight.
  int32_t number(uint64_t key) { return insert(key, size()); }
  int32_t size() const { return static_cast<int32_t>(size_); }

 private:
  struct Slot {
    uint64_t key = 0;
    int32_t id = kAbsent;
  };

  size_t locate(uint64_t key) const {
    size_t at = key * 0x9E3779B97F4A7C15 >> (64 - bits_);
    while (slots_[at].id != kAbsent && slots_[at].key != key) at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  void grow() {
    std::vector<Slot> old(size_t{1} << ++bits_);
    old.swap(slots_);
    for (const Slot& slot : old)
      if (slot.id != kAbsent) slots_[locate(slot.key)] = slot;
  }

  std::vector<Slot> slots_;
  size_t size_ = 0;
  int bits_ = 4;
};

constexpr uint64_t pair_key(int32_t first, int32_t second) {
  return uint64_t{static_cast<uint32_t>(first)} << 32 | static_cast<uint32_t>(second);
}

}  // namespace qagn
