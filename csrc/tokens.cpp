#include "tokens.h"

#include <array>

#include "unicode.h"

namespace qagn {
namespace {

// The lower case of each ASCII letter, digit and "_"; 0 for every other byte.
constexpr std::array<uint8_t, 256> kAsciiLetters = [] {
  std::array<uint8_t, 256> letters{};
  for (int c = '0'; c <= '9'; ++c) letters[c] = c;
  for (int c = 'a'; c <= 'z'; ++c) letters[c] = letters[c - 'a' + 'A'] = c;
  letters['_'] = '_';
  return letters;
}();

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

template <class Emit>
void scan(std::string_view text, Emit&& emit) {
  auto at = reinterpret_cast<const unsigned char*>(text.data());
  const auto end = at + text.size();
  for (int32_t index = 0; at < end;) {
    const unsigned char first = *at;
    if (first <= ' ' || first == 0x7F) {
      ++at, ++index;
      continue;
    }
    Scanned piece{{}, index, index, Kind::kSpace, first >= 'A' && first <= 'Z'};
    const auto begin = at;
    if (kAsciiLetters[first]) {
      piece.kind = Kind::kLetter;
      for (uint8_t letter; at < end && (letter = kAsciiLetters[*at]); ++at) piece.spelling.add_ascii(letter);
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
}

}  // namespace

Tokens Vocabulary::split(std::string_view text) {
  Tokens tokens;
  tokens.reserve(text.size() / 4 + 1);
  int32_t sentence = 0, depth = 0;
  bool after_stop = false;
  scan(text, [&](const Scanned& piece) {
    const uint64_t hash = piece.spelling.hash();
    const int32_t id = ids_.number(hash);
    if (id == count(words_)) {
      const uint32_t classes = classes_of(hash) | (piece.kind == Kind::kSymbol ? uint32_t{kPunctuation} : 0);
      words_.push_back({piece.spelling, hash, classes, stems_.number(piece.spelling.stem())});
    }
    const Word& word = words_[id];
    if (after_stop && !(word.classes & kQuote)) {
      sentence += piece.capital;
      depth *= !piece.capital;  // a bracket left open ends with its sentence
      after_stop = false;
    }
    if (word.classes & (kStop | kOpening | kClosing)) {
      if (word.classes & kStop)
        after_stop = !tokens.empty() && !tokens.back().is(kAbbreviation) &&
                     (tokens.back().is(kPunctuation) || words_[tokens.back().word].spelling.length() > 1);
      else
        depth = std::max(0, depth + (word.classes & kOpening ? 1 : -1));
    }
    tokens.push_back({id, word.stem, piece.start, piece.end, word.classes, sentence, piece.capital, depth > 0});
  });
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
