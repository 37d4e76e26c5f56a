#include "lines.h"

#include <string>

#include "unicode.h"

namespace qagn {
namespace {

// Slices a text by code points, from left to right.
class Slicer {
 public:
  explicit Slicer(std::string_view text)
      : at_(reinterpret_cast<const unsigned char*>(text.data())), end_(at_ + text.size()) {}

  std::string_view slice(int32_t start, int32_t end) {
    const char* first = advance(start);
    return {first, static_cast<size_t>(advance(end) - first)};
  }

 private:
  const char* advance(int32_t to) {
    for (; index_ < to && at_ < end_; ++index_) decode(at_, end_);
    return reinterpret_cast<const char*>(at_);
  }

  const unsigned char *at_, *end_;
  int32_t index_ = 0;
};

}  // namespace

void mark_lines(std::string_view text, Tokens& tokens) {
  if (text.find('\n') == text.npos) return;
  Slicer slicer(text);
  for (int32_t i = 1; i < count(tokens); ++i)
    tokens[i].opens_line = slicer.slice(tokens[i - 1].end, tokens[i].start).find('\n') != text.npos;
}

void mend_broken_words(std::string_view text, const Vocabulary& vocabulary, Tokens& tokens) {
  const auto is_broken = [&](int32_t i) {
    return tokens[i + 1].is(kNameJoiner) && tokens[i + 1].is(kPunctuation) && tokens[i].end == tokens[i + 1].start &&
           tokens[i + 1].end < tokens[i + 2].start && !tokens[i].is(kPunctuation) && !tokens[i + 2].is(kPunctuation) &&
           !tokens[i + 2].capital && !vocabulary[tokens[i]].spelling.is_numeric() &&
           vocabulary.spells(tokens[i + 1], "-");
  };
  Slicer slicer(text);
  int32_t kept = 0;
  for (int32_t i = 0; i < count(tokens); ++i, ++kept) {
    if (kept < i) tokens[kept] = tokens[i];
    if (i + 2 >= count(tokens) || !is_broken(i)) continue;
    std::string joined(slicer.slice(tokens[i].start, tokens[i].end));
    joined += Slicer(slicer).slice(tokens[i + 2].start, tokens[i + 2].end);
    const Tokens whole = vocabulary.split_known(joined);
    if (whole.size() != 1 || whole[0].word < 0) continue;
    Token& token = tokens[kept];
    token.word = whole[0].word;
    token.stem = vocabulary[token].stem;
    token.classes = vocabulary[token].classes;
    token.end = tokens[i += 2].end;
  }
  tokens.resize(kept);
}

}  // namespace qagn
