// A JSON record, checked by the rules and with the error codes of docs/records.md.
#pragma once

#include <deque>
#include <nlohmann/json.hpp>
#include <string>

#include "passage.h"
#include "splitter.h"

namespace qagn {

using Json = nlohmann::ordered_json;

class Question {
 public:
  explicit Question(const Piece& piece);
  Question(const Question&) = delete;  // `record` views the fields

  void refuse(std::string error_code, std::string error_cause);
  bool refused() const { return !code.empty(); }
  const Json& candidate(size_t index) const { return fields_.at("candidates").at(index); }

  Json id;
  Record record;
  std::string code, cause;

 private:
  void parse(const Piece& piece);
  void read_query();
  void read_texts(const char* field, bool numbers_too, std::vector<std::string_view>& texts);

  Json fields_;
  std::deque<std::string> spelled_numbers_;
};

}  // namespace qagn
