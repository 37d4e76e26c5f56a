// The C++ face of an exported model: JSON records in, JSON rows out, in batches.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "splitter.h"

namespace qagn {

struct Answers {
  std::vector<std::string> rows;  // one for each record
  size_t errors = 0;
};

class Host {
 public:
  // Throws std::runtime_error, with a message that names the file and the cause.
  explicit Host(const std::string& path, const std::string& device = "cpu");
  ~Host();

  // Safe to call from several threads. With a `file`, error rows name it and their piece's line.
  Answers answer(const std::vector<Piece>& records, int top_k = 5, const std::string& file = "") const;

  // Keeps each call to one core, in the whole process, for programs that run a batch on each core.
  static void use_one_core();

 private:
  struct Model;
  std::unique_ptr<Model> model_;
};

}  // namespace qagn
