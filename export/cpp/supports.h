// A record's supports, by the rules of qagn/records/supports.py. tests/records/table.jsonl holds the two together.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "json.h"

namespace qagn {

struct Support {
  std::string title, text;
};

// Throws Refusal.
std::vector<Support> read_supports(const Json& fields);

// As Python's str.strip, which knows Unicode's spaces.
std::string_view stripped(std::string_view text);

}  // namespace qagn
