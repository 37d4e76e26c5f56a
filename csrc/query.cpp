#include "query.h"

#include <algorithm>
#include <string>

namespace qagn {
namespace {

constexpr std::string_view kSpaces = " \t\r\n\v\f", kNoBreakSpace = "\xC2\xA0";

std::string_view first_word(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, std::min(text.find_first_of(kSpaces), text.find(kNoBreakSpace)));
}

}  // namespace

bool is_english(std::string_view question) {
  const std::string_view word = first_word(question);
  // A relation of WikiHop may hold a slash: position_played_on_team_/_speciality.
  const bool joined = word.find("_/_") != word.npos;
  return (!joined && word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != word.npos) ||
         classes_of(Spelling(word).hash()) & (kQuestionWord | kAuxiliary);
}

Query split_query(std::string_view query, Vocabulary& vocabulary) {
  const std::string_view word = first_word(query);
  std::string relation(word);
  std::replace(relation.begin(), relation.end(), '_', ' ');
  Query parts{vocabulary.split(relation), vocabulary.split(query.substr(word.data() + word.size() - query.data()))};
  // MedHop ends its queries with a question mark.
  if (parts.subject.size() > 1 && vocabulary.spells(parts.subject.back(), "?")) parts.subject.pop_back();
  return parts;
}

Query split_question(const Tokens& question, const Passage& passage) {
  const int32_t length = std::min(count(question), kMostQuestionTokens);
  Span best;
  float best_score = 0;
  for (const Topic& topic : passage.topics) {
    for (const Alias& alias : topic.aliases) {
      const auto in_alias = [&](const Token& token) {
        return std::any_of(alias.words.begin(), alias.words.begin() + alias.size,
                           [&](const Token* word) { return word->word == token.word; });
      };
      for (int32_t begin = 0; begin < length; ++begin) {
        if (!in_alias(question[begin])) continue;
        Span span{begin, begin};
        float weight = 0;
        int words = 0;
        for (int32_t i = begin; i < length && (in_alias(question[i]) || question[i].is(kPunctuation)); ++i) {
          if (question[i].is(kPunctuation)) continue;
          weight += passage.weight(question[i]) * (question[i].capital ? 3 : 1);
          span.end = i + 1, ++words;
        }
        const float score = weight * (1 + std::min(words, alias.size) / static_cast<float>(alias.size));
        const bool earlier = span.begin < best.begin || (span.begin == best.begin && span.end < best.end);
        if (score > best_score || (score == best_score && earlier)) best = span, best_score = score;
        begin = span.end - 1;
      }
    }
  }
  Query parts{{}, {question.begin() + best.begin, question.begin() + best.end}};
  for (int32_t i = 0; i < length; ++i)
    if (!best.holds({i, i + 1}) && !question[i].is(kPunctuation)) parts.relation.push_back(question[i]);
  return parts;
}

}  // namespace qagn
