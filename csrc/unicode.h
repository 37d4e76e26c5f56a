// UTF-8 decoding, character kinds, and folding away case and accents.
#pragma once

#include <cstdint>

namespace qagn {

enum class Kind : uint8_t {
  kSpace,
  kLetter,     // joins its neighbours into a word; digits and "_" too
  kSymbol,     // a token by itself
  kIdeograph,  // a word by itself
  kMark,       // belongs to the token before it, and tells words apart
  kIgnored,    // belongs to the token before it, and doesn't: accents, joiners
};

struct Folded {
  uint32_t codes[18];  // the longest decomposition in Unicode
  int length;
  bool capital;
};

// Reads one code point and advances `at`. A malformed sequence gives U+FFFD.
uint32_t decode(const unsigned char*& at, const unsigned char* end);
Folded fold(uint32_t code);
Kind kind_of(uint32_t code);

}  // namespace qagn
