#include "hops.h"

#include <algorithm>

namespace qagn {
namespace {

int64_t bits(int32_t begin, int32_t end) { return (int64_t{1} << end) - (int64_t{1} << begin); }

// "B of A" and "A B" both go by A first. "B A" is rarer: city_born.
std::vector<Reading> split_relation(const Tokens& words, const std::vector<int32_t>& content,
                                    const Vocabulary& vocabulary) {
  std::vector<Reading> readings{{0, bits(0, count(words))}}, reversed;
  for (int32_t c = 1; c < count(content); ++c) {
    int32_t of = content[c - 1] + 1;
    while (of < content[c] && !vocabulary.spells(words[of], "of")) ++of;
    const int64_t left = bits(0, of), right = bits(of + (of < content[c]), count(words));
    readings.push_back(of < content[c] ? Reading{right, left} : Reading{left, right});
    if (of == content[c]) reversed.push_back({right, left});
  }
  readings.insert(readings.end(), reversed.begin(), reversed.end());
  return readings;
}

// The first hop stands beside the subject: "was X born", "X's founder", "the director of X".
std::vector<Reading> split_english(const Tokens& words, const std::vector<int32_t>& content, const Tokens& subject,
                                   const Vocabulary& vocabulary) {
  const int32_t start = subject.empty() ? 0 : subject.front().start;
  const int32_t gap = std::count_if(words.begin(), words.end(), [&](const Token& word) { return word.start < start; });
  int64_t whole = bits(0, count(words));
  if (gap > 0 && vocabulary.spells(words[gap - 1], "of")) whole &= ~bits(gap - 1, gap);
  if (gap < count(words) && vocabulary.spells(words[gap], "s")) whole &= ~bits(gap, gap + 1);

  std::vector<Reading> readings{{0, whole}};
  if (content.size() < 2) return readings;
  const auto add = [&](int64_t first) { readings.push_back({whole & first, whole & ~first}); };
  const auto after = std::lower_bound(content.begin(), content.end(), gap);
  if (after != content.end()) add(bits(gap, after + 1 == content.end() ? count(words) : *after + 1));
  for (auto before = after; before != content.begin() && !(before - 1 == content.begin() && after == content.end());)
    add(bits(*--before, gap));
  return readings;
}

// The longest title that the question holds with its capitals, or else its longest run of capitals.
Span name_in(const Tokens& question, const Passage& passage) {
  const int32_t length = std::min(count(question), kMostQuestionTokens);
  const auto same = [](const Token& a, const Token& b) { return a.word == b.word && a.capital >= b.capital; };
  Span best;
  for (const Tokens& title : passage.titles) {
    const auto end = std::find_if(title.begin(), title.end(), [](const Token& token) { return token.bracketed; });
    const auto found = std::search(question.begin(), question.begin() + length, title.begin(), end, same);
    const auto begin = static_cast<int32_t>(found - question.begin()), size = static_cast<int32_t>(end - title.begin());
    if (begin < length && std::pair(size, -begin) > std::pair(best.size(), -best.begin)) best = {begin, begin + size};
  }
  const Tokens& known = passage.subject();
  const auto is_capital = [](const Token& token) { return token.capital && token.start > 0; };
  if (best.size() ||
      std::all_of(question.begin() + 1, question.end(), [](auto& t) { return t.capital || !t.is_content(); }))
    return best;
  for (int32_t begin = 1; begin < length; ++begin) {
    int32_t end = begin;
    while (end < length &&
           (question[end].capital || (end > begin && passage.vocabulary[question[end]].spelling.is_numeric())))
      ++end;
    if (end - begin > best.size()) best = {begin, end};
    begin = std::max(begin, end - 1);
  }
  const bool holds_known = best.size() && !known.empty() && question[best.begin].start <= known.front().start &&
                           known.back().end <= question[best.end - 1].end;
  return holds_known || std::none_of(known.begin(), known.end(), is_capital) ? best : Span{};
}

}  // namespace

Query query_to_read(const Passage& passage) {
  const Span name = passage.english() ? name_in(passage.question, passage) : Span{};
  if (!name.size()) return {passage.relation, passage.subject()};
  Query query;
  for (int32_t i = 0; i < count(passage.question); ++i)
    (name.holds({i, i + 1}) ? query.subject : query.relation).push_back(passage.question[i]);
  return query;
}

std::array<Reading, kReadings> find_readings(const Query& query, const Passage& passage, int32_t most_words) {
  Tokens words;
  std::vector<int32_t> content;
  for (const Token& token : query.relation) {
    if (token.is(kPunctuation) || count(words) == most_words) continue;
    if (token.is_content()) content.push_back(count(words));
    words.push_back(token);
  }
  const std::vector<Reading> found = passage.english()
                                         ? split_english(words, content, query.subject, passage.vocabulary)
                                         : split_relation(words, content, passage.vocabulary);
  std::array<Reading, kReadings> readings;
  std::copy_n(found.begin(), std::min(count(found), kReadings), readings.begin());
  return readings;
}

}  // namespace qagn
