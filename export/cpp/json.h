// JSON in which numbers keep their digits, as they do in qagn's Python reader.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace qagn {

using Json = nlohmann::ordered_json;

// Why a record gets an error row.
struct Refusal {
  std::string code, cause;
};

struct Parsed {
  Json value;  // after a fault, as much as came before it
  std::optional<Refusal> fault;
};

// A fraction, or an integer past 64 bits, is held as its spelling in a binary value, which JSON itself never gives.
Parsed parse_json(std::string_view text);
std::string dump_json(const Json& value);

// The JSON text with U+FFFD for each byte that isn't UTF-8 and each half of a surrogate pair.
std::string mend_json(std::string_view text);

bool is_number(const Json& value);
// A string as it is, or a number's digits. A spreadsheet's 1999.0 is the year 1999.
std::string as_text(const Json& value);
// The field of an object, or null.
const Json& field_of(const Json& object, const char* name);

Refusal wrong_type(const std::string& place, const Json& value, const char* expected);
Refusal too_deep();

}  // namespace qagn
