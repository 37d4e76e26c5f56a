// A record as text, and the same record split into tokens.
#pragma once

#include <array>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "tokens.h"
#include "topics.h"

namespace qagn {

// A coreference system's mentions in each support: start and end in code points, and chain.
using Chains = std::vector<std::vector<std::array<int32_t, 3>>>;

// UTF-8 views, which the caller keeps alive.
struct Record {
  std::string_view query;
  bool is_question = false;  // `query` came from the "question" field, so it may be English
  std::vector<std::string_view> candidates, supports;
  std::optional<Chains> chains = {};          // replace the built-in rules
  std::vector<std::string_view> titles = {};  // none, or one for each support
};

constexpr int32_t kMostCandidates = 100'000, kMostSupports = 100'000, kMostMentions = 500'000;

// Thrown for a record past one of the limits above.
struct LimitError : std::runtime_error {
  LimitError(int32_t limit, const char* what);
};

struct Passage {
  explicit Passage(const Record& record);
  Passage(const Passage&) = delete;  // topics point into the supports

  const Tokens& subject() const { return names.back(); }
  bool english() const { return !question.empty(); }
  // 0 for a function word, and otherwise higher the fewer supports hold the token's stem.
  float weight(const Token& token) const { return token.is_content() ? rarity[token.stem] : 0; }

  Vocabulary vocabulary;
  std::vector<Tokens> names;  // the candidates, then the subject
  Tokens relation;
  Tokens question;  // the whole query, if it is in English
  std::vector<Tokens> supports, titles;
  std::vector<Topic> topics;
  std::vector<float> rarity;  // by stem
};

}  // namespace qagn
