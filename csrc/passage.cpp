#include "passage.h"

#include <algorithm>
#include <string>

#include "lines.h"
#include "query.h"

namespace qagn {
namespace {

size_t expected_words(const Record& record) {
  size_t bytes = 0;
  for (const std::string_view support : record.supports) bytes += support.size();
  return std::min<size_t>(bytes / 12 + 2 * record.candidates.size() + 8, 1 << 14);
}

}  // namespace

LimitError::LimitError(int32_t limit, const char* what)
    : std::runtime_error("the record has more than " + std::to_string(limit) + " " + what) {}

Passage::Passage(const Record& record) : vocabulary(expected_words(record)) {
  if (record.candidates.size() > kMostCandidates) throw LimitError(kMostCandidates, "candidates");
  if (record.supports.size() > kMostSupports) throw LimitError(kMostSupports, "supports");
  names.reserve(record.candidates.size() + 1);
  for (const std::string_view candidate : record.candidates) names.push_back(vocabulary.split(candidate));

  const bool english = record.is_question && is_english(record.query);
  Query query = english ? Query{vocabulary.split(record.query), {}} : split_query(record.query, vocabulary);

  supports.reserve(record.supports.size());
  for (const std::string_view support : record.supports) supports.push_back(vocabulary.split(support));
  if (record.titles.size() == supports.size())
    for (const std::string_view title : record.titles) titles.push_back(vocabulary.split(title));
  for (int32_t support = 0; support < count(supports); ++support) {
    mark_lines(record.supports[support], supports[support]);
    mend_broken_words(record.supports[support], vocabulary, supports[support]);
    topics.push_back(find_topic(supports[support], vocabulary));
  }

  std::vector<int32_t> last_support(vocabulary.stem_count(), -1);
  rarity.assign(vocabulary.stem_count(), 0);
  for (int32_t support = 0; support < count(supports); ++support) {
    for (const Token& token : supports[support]) {
      rarity[token.stem] += last_support[token.stem] != support;
      last_support[token.stem] = support;
    }
  }
  for (float& holders : rarity) holders = 4 / (3 + std::max(holders, 1.0f));

  if (english) query = split_question(question = query.relation, *this);
  relation = std::move(query.relation);
  names.push_back(std::move(query.subject));
}

}  // namespace qagn
