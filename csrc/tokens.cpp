#include "tokens.h"

#include <bit>
#include <cstring>
#include <span>

#include "unicode.h"

namespace qagn {
namespace {

// Of ASCII, and in arithmetic that vectorises. Digits and "_" count as letters.
constexpr bool is_within(uint8_t byte, char first, char last) {
  return static_cast<uint8_t>(byte - first) <= last - first;
}
constexpr bool is_capital(uint8_t byte) { return is_within(byte, 'A', 'Z'); }
constexpr bool is_letter(uint8_t byte) {
  return is_within(byte | 0x20, 'a', 'z') | is_within(byte, '0', '9') | (byte == '_');
}
constexpr bool is_space(uint8_t byte) { return (byte <= ' ') | (byte == 0x7F); }
constexpr uint8_t lower_case(uint8_t byte) { return byte + (is_capital(byte) ? 0x20 : 0); }

struct Scanned {
  Spelling spelling;
  int32_t start, end;
  Kind kind;
  bool capital;
};

// Extends `piece` over text that may hold anything, up to the next ASCII space, emitting the tokens that end there.
template <class Emit>
void scan_unicode(const unsigned char*& at, const unsigned char* end, int32_t& index, Scanned piece, Emit&& emit) {
  for (; at < end && *at != ' '; ++index) {
    const Folded folded = fold(decode(at, end));
    for (int i = 0; i < folded.length; ++i) {
      const Kind kind = kind_of(folded.codes[i]);
      const bool open = piece.kind != Kind::kSpace;
      if (kind == Kind::kIgnored) {
        piece.end = index + 1;
        continue;
      }
      if (!(kind == Kind::kMark ? open : kind == Kind::kLetter && piece.kind == Kind::kLetter)) {
        if (open) emit(piece);
        piece = {{}, index, index, kind == Kind::kMark ? Kind::kSymbol : kind, folded.capital};
      }
      piece.spelling.add(folded.codes[i]);
      piece.end = index + 1;
    }
  }
  if (piece.kind != Kind::kSpace) emit(piece);
}

// Emits the token at `at`, which is no space, and any that text outside ASCII joins to it.
template <class Emit>
[[gnu::noinline]] void scan_bytes(const unsigned char*& at, const unsigned char* end, int32_t& index, Emit&& emit) {
  const unsigned char first = *at;
  Scanned piece{{}, index, index, Kind::kSpace, is_capital(first)};
  const auto begin = at;
  if (is_letter(first)) {
    piece.kind = Kind::kLetter;
    for (; at < end && is_letter(*at); ++at) piece.spelling.add_ascii(lower_case(*at));
  } else if (first < 0x80) {
    piece.kind = Kind::kSymbol;
    piece.spelling.add_ascii(*at++);
  }
  piece.end = index += static_cast<int32_t>(at - begin);
  if (at < end && *at >= 0x80)
    scan_unicode(at, end, index, piece, emit);
  else
    emit(piece);
}

// 64 bytes of text, with a bit for each in the masks. Compilers vectorise its loop.
struct Block {
  static constexpr int kSize = 64, kMargin = 8;
  uint8_t lower[kMargin + kSize + kMargin] = {};
  uint64_t letters = 0, visible = 0, beyond_ascii = 0;

  Block(const unsigned char* at, const unsigned char* end) {
    uint8_t bytes[kSize] = {}, kinds[kSize];
    if (end - at >= kSize)
      std::memcpy(bytes, at, kSize);
    else
      std::memcpy(bytes, at, end - at);
    for (int i = 0; i < kSize; ++i) {
      lower[kMargin + i] = lower_case(bytes[i]);
      kinds[i] = is_letter(bytes[i]) | !is_space(bytes[i]) << 1 | (bytes[i] & 0x80);
    }
    static_assert(std::endian::native == std::endian::little);
    for (int i = 0; i < kSize; i += 8) {
      uint64_t eight;
      std::memcpy(&eight, kinds + i, 8);
      // The product gathers one bit of each byte in its highest.
      const auto bits = [&](int bit) { return (eight >> bit & 0x0101010101010101) * 0x0102040810204080 >> 56 << i; };
      letters |= bits(0), visible |= bits(1), beyond_ascii |= bits(7);
    }
  }
};

// Emits the short ASCII tokens that surely end within a block, with no branch for each letter. Returns the number of
// bytes before the first token that it leaves, or the block's size.
template <class Emit>
int32_t scan_block(const unsigned char* at, const unsigned char* end, int32_t index, Emit&& emit) {
  const Block block(at, end);
  const int32_t limit = std::countr_zero(block.beyond_ascii);
  const uint64_t goes_on = block.letters & block.letters << 1;
  for (uint64_t starts = block.visible & ~goes_on; starts; starts &= starts - 1) {
    const int32_t start = std::countr_zero(starts), length = 1 + std::countr_one(goes_on >> start >> 1);
    if (start + length >= limit || length >= 16) return start;
    emit(Scanned{Spelling::of_short(block.lower + Block::kMargin + start, length), index + start,
                 index + start + length, block.letters >> start & 1 ? Kind::kLetter : Kind::kSymbol,
                 is_capital(at[start])});
  }
  return static_cast<int32_t>(std::min<ptrdiff_t>(Block::kSize, end - at));
}

template <class Emit>
void scan(std::string_view text, Emit&& emit) {
  auto at = reinterpret_cast<const unsigned char*>(text.data());
  const auto end = at + text.size();
  for (int32_t index = 0; at < end;) {
    const bool worth_a_block = end - at > 16 && (at[0] | at[1]) < 0x80;
    const int32_t passed = worth_a_block ? scan_block(at, end, index, emit) : is_space(*at);
    if (passed)
      at += passed, index += passed;
    else
      scan_bytes(at, end, index, emit);
  }
}

}  // namespace

// In three loops, so that the two long ones needn't branch on whether a word is new.
[[gnu::flatten]] Tokens Vocabulary::split(std::string_view text) {
  Tokens tokens;
  tokens.reserve(text.size() / 4 + 1);
  const int32_t known = size();
  scan(text, [&](const Scanned& piece) {
    const uint64_t hash = piece.spelling.hash();
    if (size() == count(words_)) words_.resize(2 * words_.size());
    words_[size()] = {piece.spelling, hash, piece.kind == Kind::kSymbol ? uint32_t{kPunctuation} : 0, 0};
    tokens.push_back({ids_.number(hash), 0, piece.start, piece.end, 0, 0, piece.capital, false});
  });
  for (Word& word : std::span(words_).subspan(known, size() - known)) {
    word.classes |= classes_of(word.hash);
    word.stem = stems_.number(word.spelling.stem());
  }

  int32_t sentence = 0, depth = 0;
  bool after_stop = false;
  for (int32_t i = 0; i < count(tokens); ++i) {
    Token& token = tokens[i];
    token.stem = words_[token.word].stem;
    token.classes = words_[token.word].classes;
    if (after_stop && !token.is(kQuote)) {
      sentence += token.capital;
      depth *= !token.capital;  // a bracket left open ends with its sentence
      after_stop = false;
    }
    if (token.is(kStop))
      after_stop = i > 0 && !tokens[i - 1].is(kAbbreviation) &&
                   (tokens[i - 1].is(kPunctuation) || words_[tokens[i - 1].word].spelling.length() > 1);
    depth = std::max(0, depth + token.is(kOpening) - token.is(kClosing));
    token.sentence = sentence;
    token.bracketed = depth > 0;
  }
  return tokens;
}

Tokens Vocabulary::split_sentences(std::string_view text) {
  Tokens tokens = split(text);
  if (std::none_of(tokens.begin(), tokens.end(), [](const Token& token) { return token.capital; }))
    for (int32_t i = 1; i < count(tokens); ++i) tokens[i].sentence = tokens[i - 1].sentence + tokens[i - 1].is(kStop);
  return tokens;
}

Tokens Vocabulary::split_known(std::string_view text) const {
  Tokens tokens;
  scan(text, [&](const Scanned& piece) {
    tokens.push_back({ids_.find(piece.spelling.hash()), -1, piece.start, piece.end, 0, 0, piece.capital, false});
  });
  return tokens;
}

uint64_t Vocabulary::hash(const Tokens& tokens) const {
  uint64_t hash = 0;
  for (const Token& token : tokens) hash = combine(hash, (*this)[token].hash);
  return hash;
}

}  // namespace qagn
