// The nodes of a graph: exact mentions of the candidates and the subject, and what coreference adds to them.
#pragma once

#include <vector>

#include "passage.h"
#include "phrases.h"

namespace qagn {

struct Mention {
  int32_t support;
  Span span;
  int32_t entity;
  bool exact;
  int32_t chain = -1;
};

struct Mentions {
  std::vector<Mention> nodes;  // by support, then by start, then longest first
  int32_t chains = 0;
};

Mentions find_mentions(const Passage& passage, const Phrases& names, bool coreference,
                       const std::optional<Chains>& given);

}  // namespace qagn
