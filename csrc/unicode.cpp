#include "unicode.h"

#include <algorithm>
#include <iterator>
#include <vector>

namespace qagn {
namespace {

#include "unicode_tables.inc"

constexpr uint32_t kCodePoints = 0x110000, kReplacement = 0xFFFD, kCapital = 8;

struct Tables {
  std::vector<uint8_t> kinds = std::vector<uint8_t>(kCodePoints);
  std::vector<uint16_t> folds = std::vector<uint16_t>(kCodePoints);  // where kFolds has the length; 0 for none

  Tables() {
    static_assert(std::size(kFolds) <= UINT16_MAX);
    for (size_t i = 0; i < std::size(kKindRuns); i += 2) {
      const uint32_t end = i + 2 < std::size(kKindRuns) ? kKindRuns[i + 2] : kCodePoints;
      std::fill(kinds.begin() + kKindRuns[i], kinds.begin() + end, kKindRuns[i + 1]);
    }
    for (size_t i = 0; i < std::size(kFolds); i += 2 + kFolds[i + 1]) folds[kFolds[i]] = i + 1;
  }
};

const Tables& tables() {
  static const Tables instance;
  return instance;
}

}  // namespace

uint32_t decode(const unsigned char*& at, const unsigned char* end) {
  const uint32_t lead = *at++;
  if (lead < 0x80) return lead;
  if (lead < 0xC0) return kReplacement;
  int following = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
  uint32_t code = lead & (0x3F >> following);
  for (; following > 0 && at < end && (*at & 0xC0) == 0x80; --following) code = code << 6 | (*at++ & 0x3F);
  return following == 0 && code < kCodePoints ? code : kReplacement;
}

Folded fold(uint32_t code) {
  const Tables& table = tables();
  Folded folded;
  folded.capital = table.kinds[code] & kCapital;
  if (const uint32_t syllable = code - 0xAC00; syllable < 11172) {  // Hangul, by section 3.12 of the standard
    folded.codes[0] = 0x1100 + syllable / 588;
    folded.codes[1] = 0x1161 + syllable % 588 / 28;
    folded.codes[2] = 0x11A7 + syllable % 28;
    folded.length = syllable % 28 ? 3 : 2;
  } else if (const uint16_t entry = table.folds[code]) {
    folded.length = kFolds[entry];
    std::copy_n(kFolds + entry + 1, folded.length, folded.codes);
  } else {
    folded.codes[0] = code;
    folded.length = 1;
  }
  return folded;
}

Kind kind_of(uint32_t code) { return static_cast<Kind>(tables().kinds[code] & ~kCapital); }

}  // namespace qagn
