#include "articles.h"

#include <algorithm>

#include "tokens.h"
#include "unicode.h"

namespace qagn {
namespace {

constexpr int32_t kMostNameTokens = 10, kOpeningTokens = 60;
constexpr std::string_view kSpaces = " \t\r\n\v\f";

// The capitalised name with which a sentence opens, less its article and quotes.
Span opening_name(const Tokens& tokens, int32_t begin) {
  const int32_t limit = std::min(count(tokens), begin + kMostNameTokens), sentence = tokens[begin].sentence;
  while (begin < limit && tokens[begin].is(kArticle | kQuote)) ++begin;
  Span name{begin, begin};
  if (begin == limit || !tokens[begin].capital || !tokens[begin].is_content()) return name;
  for (int32_t i = begin; i < limit && tokens[i].sentence == sentence; ++i) {
    if (tokens[i].capital)
      name.end = i + 1;
    else if (!tokens[i].is(kNameJoiner | kArticle | kStop | kQuote))
      break;
  }
  return name;
}

// Whether the name goes on "is a", with at most an aside in brackets or after a comma before that.
bool is_introduced(const Tokens& tokens, Span name) {
  bool aside = false;
  const int32_t limit = std::min(count(tokens) - 1, name.end + kOpeningTokens);
  for (int32_t i = name.end; i < limit && tokens[i].sentence == tokens[name.begin].sentence; ++i) {
    if (tokens[i].bracketed) continue;
    if (tokens[i].is(kCopula)) return tokens[i + 1].is(kArticle);
    aside |= tokens[i].is(kPause | kNaming);
    if (!aside && !tokens[i].is(kPunctuation)) return false;
  }
  return false;
}

// "Lovelace" after "Ada Lovelace" is the same topic.
bool is_part_of(const Tokens& tokens, Span name, Span topic) {
  return std::all_of(tokens.begin() + name.begin, tokens.begin() + name.end, [&](const Token& token) {
    return std::any_of(tokens.begin() + topic.begin, tokens.begin() + topic.end,
                       [&](const Token& other) { return other.word == token.word; });
  });
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

}  // namespace

std::vector<std::string_view> split_articles(std::string_view text) {
  const Tokens tokens = Vocabulary(text.size() / 32 + 8).split(text);
  const auto begin = reinterpret_cast<const unsigned char*>(text.data()), end = begin + text.size();
  std::vector<std::string_view> articles;
  size_t done = 0;
  Span topic = tokens.empty() ? Span() : opening_name(tokens, 0);
  auto at = begin;
  for (int32_t i = 1, code_point = 0; i < count(tokens); ++i) {
    int line_breaks = 0;
    for (; code_point < tokens[i].start && at < end; ++code_point)
      line_breaks += decode(at, end) == '\n' && code_point >= tokens[i - 1].end;
    const bool spaced = tokens[i].start > tokens[i - 1].end, blank_line = line_breaks > 1;
    // The tokeniser gives the quotes after a full stop to the sentence before.
    const int32_t word = i + (tokens[i].is(kQuote) && i + 1 < count(tokens) && tokens[i + 1].start == tokens[i].end);
    if (!spaced || !(blank_line || tokens[word].sentence > tokens[i - 1].sentence)) continue;
    const Span name = opening_name(tokens, word);
    if (!name.size() || is_part_of(tokens, name, topic) || !(blank_line || is_introduced(tokens, name))) continue;
    articles.push_back(trimmed(text.substr(done, at - begin - done)));
    done = at - begin;
    topic = name;
  }
  articles.push_back(trimmed(text.substr(done)));
  return articles;
}

}  // namespace qagn
