// Takes the relation and the subject out of a query or an English question.
#pragma once

#include <string_view>

#include "passage.h"

namespace qagn {

constexpr int32_t kMostQuestionTokens = 128;  // that are searched for its subject

struct Query {
  Tokens relation, subject;
};

// False where a "question" is really a query: its first word is [a-z0-9_]+, and no question word or auxiliary.
bool is_english(std::string_view question);

// The first word is the relation, with "_" between its words. The rest is the subject.
Query split_query(std::string_view query, Vocabulary& vocabulary);

// The subject is the run of words that best names a support's topic. The other words are the relation.
Query split_question(const Tokens& question, const Passage& passage);

}  // namespace qagn
