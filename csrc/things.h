// The things that a record's text is about, across its supports, and where it refers to each.
//
// A thing is the subject, a support's title or topic, or a name that a sentence goes on to describe.
#pragma once

#include <vector>

#include "passage.h"

namespace qagn {

constexpr int32_t kNoThing = -1, kSubjectThing = 0;

// A name, or a phrase such as "she" or "the city" that stands for one.
struct Spot {
  Span span;
  int32_t thing;  // kNoThing for any other name
  bool in_full;   // it spells one of the thing's names
};

struct Thing {
  Tokens name;
  const Token* kind = nullptr;  // "town", where a support says "X is a town"
};

struct Things {
  std::vector<Thing> all;
  std::vector<int32_t> of_support;       // what each is about
  std::vector<std::vector<Spot>> spots;  // by support, in text order; none overlap
};

// Whether tokens[i] opens a sentence, or a line such as "Owner: Ana" or "- Built in 1871".
bool opens_statement(const Tokens& tokens, int32_t i, const Vocabulary& vocabulary);

// Reads the subject's own supports, and those that `wanted` marks. `home` is the likeliest to be the subject's.
Things find_things(const Passage& passage, const Tokens& subject, int32_t home, std::vector<uint8_t> wanted,
                   bool coreference);

}  // namespace qagn
