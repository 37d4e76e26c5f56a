// The 64-bit hashes that stores and models hold, and a flat table keyed by them.
#pragma once

#include <bit>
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
  }

  int32_t find(uint64_t key) const { return size_ ? slots_[locate(key)].id : kAbsent; }

  // The id that `key` has, which is `id` if the key is new.
  int32_t insert(uint64_t key, int32_t id) {
    if (!size_) slots_.resize(size_t{1} << bits_);  // many tables stay empty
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

// Numbers keys 0, 1, 2, ... in order of first sight. Unlike IdTable, it doesn't branch on whether a key is new, which
// in running text can't be predicted, and its slots are small enough to stay in the nearest cache.
class Numbering {
 public:
  explicit Numbering(size_t expected) : keys_(expected + 2) { place_keys(); }

  // -1 for a key that has no number.
  int32_t find(uint64_t key) const {
    size_t at = home(key);
    while (slots_[at] && keys_[slots_[at]] != key) at = next(at);
    return slots_[at] - 1;
  }

  int32_t number(uint64_t key) {
    keys_[0] = keys_[size_ + 1] = key;  // so an empty slot matches too
    size_t at = home(key);
    while (keys_[slots_[at]] != key) at = next(at);
    const int32_t is_new = slots_[at] == 0;
    size_ += is_new;
    const int32_t place = slots_[at] += size_ & -is_new;
    if (static_cast<size_t>(size_) + 2 > keys_.size()) grow();
    return place - 1;
  }

  int32_t size() const { return size_; }

 private:
  size_t home(uint64_t key) const { return key * 0x9E3779B97F4A7C15 >> shift_; }
  size_t next(size_t at) const { return (at + 1) & (slots_.size() - 1); }

  [[gnu::noinline]] void grow() {
    keys_.resize(2 * keys_.size());
    place_keys();
  }

  void place_keys() {
    slots_.assign(std::bit_ceil(4 * keys_.size()), 0);
    shift_ = 64 - std::countr_zero(slots_.size());
    for (int32_t place = 1; place <= size_; ++place) {
      size_t at = home(keys_[place]);
      while (slots_[at]) at = next(at);
      slots_[at] = place;
    }
  }

  std::vector<uint64_t> keys_;  // by number + 1
  std::vector<int32_t> slots_;  // places in keys_, or 0
  int32_t size_ = 0;
  int shift_;
};

constexpr uint64_t pair_key(int32_t first, int32_t second) {
  return uint64_t{static_cast<uint32_t>(first)} << 32 | static_cast<uint32_t>(second);
}

}  // namespace qagn
