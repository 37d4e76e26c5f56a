// What a support is about, read from its opening words: "Mumbai (also known as Bombay) is ...".
#pragma once

#include <array>
#include <vector>

#include "tokens.h"

namespace qagn {

// One name of a topic, without its punctuation.
struct Alias {
  static constexpr int kMostWords = 10;
  std::array<const Token*, kMostWords> words;
  int size = 0;
  float trust = 1;  // below 1 for any name but the first
};

struct Topic {
  Span span;  // the first name; empty where the opening names nothing
  std::vector<Alias> aliases;
  int32_t kind = -1;  // the token that says what it is: "X is a small town"
  bool proper = false, person = false;
};

Topic find_topic(const Tokens& support, const Vocabulary& vocabulary);

}  // namespace qagn
