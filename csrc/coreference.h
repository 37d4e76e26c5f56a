// Rule-based coreference within one support: repeated and short names, pronouns, and "the city".
#pragma once

#include <vector>

#include "tokens.h"
#include "topics.h"

namespace qagn {

struct Reference {
  Span span;
  int32_t chain;
};

// Every name, and every phrase that refers to one, in text order. Spans don't overlap.
// Chains are numbered from 0, and may have one member.
std::vector<Reference> find_references(const Tokens& support, const Topic& topic, const Vocabulary& vocabulary);

}  // namespace qagn
