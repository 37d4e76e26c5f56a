// A folded word, kept as the few integers that its hashes need.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "hashing.h"

namespace qagn {

constexpr int kSubwords = 4;

class Spelling {
 public:
  constexpr Spelling() = default;
  constexpr explicit Spelling(std::string_view lower_case_ascii) {
    for (const char letter : lower_case_ascii) add_ascii(letter);
  }

  // The first `length` letters, which are fewer than 16, with no branch on how many. It reads eight bytes either side.
  static Spelling of_short(const uint8_t* lower_case_ascii, int32_t length) {
    const uint64_t if_long = 0 - static_cast<uint64_t>(length >> 3);
    Spelling spelling;
    spelling.length_ = length;
    spelling.tail_ = eight_letters(lower_case_ascii + length - 8) & (if_long | ((uint64_t{1} << 8 * (length & 7)) - 1));
    spelling.head_ = eight_letters(lower_case_ascii) & if_long;
    spelling.state_ = combine(0, spelling.head_) & if_long;
    return spelling;
  }

  constexpr void add_ascii(uint8_t letter) {
    tail_ = tail_ << 8 | letter;
    if (++length_ % 8) return;
    if (length_ == 8) head_ = tail_;
    state_ = combine(state_, tail_);
  }

  void add(uint32_t code) {
    if (code >= 0x80) state_ = combine(state_ + length_, code);
    add_ascii(code < 0x80 ? code : code | 0x80);
  }

  constexpr uint64_t hash() const { return combine(state_, tail_); }
  int32_t length() const { return length_; }
  uint64_t prefix(int size) const {
    const uint64_t if_short = 0 - uint64_t{length_ < 8};  // a branch here would often be mispredicted
    return (head_ | (tail_ & if_short)) >> 8 * std::max(std::min(length_, 8) - size, 0);
  }
  uint64_t suffix(int size) const { return tail_ & ((uint64_t{1} << 8 * size) - 1); }

  // Five letters join most plurals and demonyms to their nouns: Belgian, Belgium.
  uint64_t stem() const {
    const uint64_t last = suffix(1);
    if (is_numeric() || last >= 0x80 || last == '_' || is_digit(last)) return hash();
    const bool short_plural = (length_ > 3) & (length_ <= 5) & (last == 's');
    return prefix(5) >> 8 * short_plural;
  }

  // What a word outside the vocabulary is known by.
  std::array<uint64_t, kSubwords> subwords() const {
    return {combine(1, prefix(3)), combine(2, prefix(5)), combine(3, suffix(2)), combine(4, suffix(4))};
  }

  bool is_numeric() const { return is_digit(prefix(1)); }

  // The value of a word of three or four digits, or 0.
  int year() const {
    if (length_ < 3 || length_ > 4) return 0;
    int value = 0;
    for (int shift = 8 * (length_ - 1); shift >= 0; shift -= 8) {
      const uint64_t letter = tail_ >> shift & 0xFF;
      if (!is_digit(letter)) return 0;
      value = 10 * value + static_cast<int>(letter - '0');
    }
    return value < 2100 ? value : 0;
  }

 private:
  static uint64_t eight_letters(const uint8_t* at) {
    return uint64_t{at[0]} << 56 | uint64_t{at[1]} << 48 | uint64_t{at[2]} << 40 | uint64_t{at[3]} << 32 |
           uint64_t{at[4]} << 24 | uint64_t{at[5]} << 16 | uint64_t{at[6]} << 8 | at[7];
  }
  static bool is_digit(uint64_t letter) { return letter >= '0' && letter <= '9'; }

  uint64_t state_ = 0;  // a hash of all that head_ and tail_ lose
  uint64_t head_ = 0;   // the first eight letters, a byte each; 0 where there are fewer
  uint64_t tail_ = 0;   // the last eight
  int32_t length_ = 0;
};

}  // namespace qagn
