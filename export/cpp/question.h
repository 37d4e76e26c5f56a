// A JSON record, checked by the rules and with the error codes of docs/records.md.
#pragma once

#include <string>
#include <vector>

#include "json.h"
#include "passage.h"
#include "splitter.h"
#include "supports.h"

namespace qagn {

class Question {
 public:
  explicit Question(const Piece& piece);
  Question(const Question&) = delete;  // `record` views the members

  void refuse(std::string error_code, std::string error_cause);
  bool refused() const { return !code.empty(); }
  const Json& candidate(size_t index) const { return fields_.at("candidates").at(index); }

  Json id;
  Record record;
  std::string code, cause;

 private:
  void parse(const Piece& piece);
  void read_query();
  void read_candidates();

  Json fields_;
  std::vector<std::string> names_;
  std::vector<Support> supports_;
};

}  // namespace qagn
