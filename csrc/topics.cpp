#include "topics.h"

#include <algorithm>

namespace qagn {
namespace {

constexpr int32_t kOpeningTokens = 60, kMostAliases = 6;

// Skips a scene-setting phrase: "In biology, a genus is ...".
int32_t opening_start(const Tokens& tokens) {
  if (count(tokens) < 2 || !tokens[0].is(kPreposition)) return 0;
  for (int32_t i = 1; i < std::min(count(tokens), 14) && !tokens[i].is(kCopula | kOpening); ++i)
    if (tokens[i].is(kPause)) return i + 1;
  return 0;
}

bool ends_name(const Token& token) {
  return token.is(kOpening | kClosing | kPause) || (!token.capital && token.is(kCopula | kAuxiliary | kNaming));
}

// The name that starts at `begin`, less its article and quotes.
Span read_name(const Tokens& tokens, int32_t begin, int32_t limit) {
  while (begin + 1 < limit && tokens[begin].is(kArticle | kQuote) && !ends_name(tokens[begin + 1])) ++begin;
  int32_t end = begin;
  int common_words = 0;
  for (; end < limit && !ends_name(tokens[end]); ++end)
    common_words += !tokens[end].capital * (tokens[end].is(kPronoun) ? 4 : tokens[end].is_content());
  // That was a clause with a verb that we don't know, so trust the capitals alone.
  if (end == limit || end - begin > Alias::kMostWords + 4 || common_words > 3) {
    for (end = begin; end < limit && tokens[end].capital;) ++end;
  }
  while (end > begin && tokens[end - 1].is(kPunctuation)) --end;
  return {begin, end};
}

void add_alias(Topic& topic, const Tokens& tokens, Span span, float trust) {
  Alias alias;
  alias.trust = trust;
  for (int32_t i = span.begin; i < span.end && alias.size < Alias::kMostWords; ++i)
    if (!tokens[i].is(kPunctuation)) alias.words[alias.size++] = &tokens[i];
  if (alias.size) topic.aliases.push_back(alias);
}

bool is_person(const Tokens& tokens, Span name, const Vocabulary& vocabulary) {
  for (int32_t i = name.begin; i < name.end; ++i)
    if (tokens[i].is(kImpersonal) && !tokens[name.begin].is(kMale | kFemale)) return false;
  for (int32_t i = name.end; i < std::min(count(tokens), 2 * kOpeningTokens); ++i) {
    if (tokens[i].sentence == 0 && tokens[i].bracketed && vocabulary.spells(tokens[i], "born")) return true;
    if (tokens[i].is(kPronoun) && tokens[i].capital) return tokens[i].is(kMale | kFemale);
  }
  return name.size() > 1 && tokens[name.begin].is(kMale | kFemale);
}

int32_t find_kind(const Tokens& tokens, int32_t at, int32_t limit) {
  while (at < limit && (!tokens[at].is(kCopula) || tokens[at].bracketed)) ++at;
  for (limit = std::min(limit, at + 12); at < limit; ++at)
    if (tokens[at].is(kClassNoun) && !tokens[at].capital) return at;
  return -1;
}

}  // namespace

Topic find_topic(const Tokens& tokens, const Vocabulary& vocabulary) {
  int32_t limit = 0;
  while (limit < std::min(count(tokens), kOpeningTokens) && tokens[limit].sentence == 0) ++limit;
  Topic topic;
  topic.span = read_name(tokens, std::min(opening_start(tokens), limit), limit);
  add_alias(topic, tokens, topic.span, 1);
  if (topic.aliases.empty()) return {};

  const Token& last = tokens[topic.span.end - 1];
  topic.proper = last.capital || (topic.span.begin > 0 && tokens[topic.span.begin].capital);
  topic.person = last.capital && is_person(tokens, topic.span, vocabulary);

  for (int32_t i = topic.span.end; i + 1 < limit && count(topic.aliases) < kMostAliases; ++i) {
    if (tokens[i].is(kCopula) && !tokens[i].bracketed) break;
    const bool abbreviation =
        tokens[i].is(kOpening) && i + 2 < limit && tokens[i + 1].capital && tokens[i + 2].is(kClosing);
    const bool stage_name = i >= 2 && vocabulary.spells(tokens[i], "name") && tokens[i + 1].capital;
    if (abbreviation || stage_name || tokens[i].is(kNaming))
      add_alias(topic, tokens, read_name(tokens, i + 1, limit), 0.9f);
  }

  topic.kind = find_kind(tokens, topic.span.end, limit);

  // Others call a person by one given name and the surname.
  if (const Alias full = topic.aliases[0]; topic.person && full.size > 2) {
    for (int i = 0; i < std::min(full.size - 1, 4); ++i)
      topic.aliases.push_back({{full.words[i], full.words[full.size - 1]}, 2, 0.95f});
  }
  return topic;
}

}  // namespace qagn
