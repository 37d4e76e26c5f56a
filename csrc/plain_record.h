// Reads the commonest kind of record from its JSON, so that Python needn't hold the GIL to do so.
//
// A plain record is strictly valid JSON, with a query or a question, and with candidates and supports that are lists of
// strings and not empty. It has no chains, and any id is a string or an integer. Whatever else there may be is left to
// the general reader in qagn/records, which also words every error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace qagn {

// Texts in UTF-8, end to end.
struct PackedTexts {
  std::string bytes;
  std::vector<size_t> offsets{0};

  size_t size() const { return offsets.size() - 1; }
  std::string_view at(size_t i) const { return {bytes.data() + offsets.at(i), offsets.at(i + 1) - offsets[i]}; }
  void push_back(std::string_view text) { offsets.push_back(bytes.append(text).size()); }
};

struct PlainRecord {
  std::variant<std::monostate, std::string, int64_t> id;
  std::string query;
  bool is_question = false;
  PackedTexts candidates, supports;
  std::string without_supports;  // the JSON, with null in their place
};

std::optional<PlainRecord> read_plain_record(std::string_view json);

}  // namespace qagn
