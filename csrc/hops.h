// The ways in which a relation may name the hops of a chain: country_of_birth is "birth", and then "country".
#pragma once

#include <array>
#include <cstdint>

#include "query.h"

namespace qagn {

constexpr int kReadings = 4;

// Each hop is a set of the relation's words, a bit for each that is no punctuation. Both are 0 in an unused reading.
struct Reading {
  int64_t first = 0, last = 0;
};

// As the passage has it, but that a question's subject may also be a title, or a name that no support is about.
Query query_to_read(const Passage& passage);

// In the first reading, the whole relation is the last hop. The others split it, the likeliest first.
std::array<Reading, kReadings> find_readings(const Query& query, const Passage& passage, int32_t most_words);

}  // namespace qagn
