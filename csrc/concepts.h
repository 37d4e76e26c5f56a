// Commonsense paths from a question's concepts through a context's (Bauer et al. 2018). docs/reader.md has the method.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "phrases.h"

namespace qagn {

constexpr int kPathConcepts = 5;

using Triple = std::array<int32_t, 3>;                    // head, relation, tail
using Path = std::array<int32_t, 2 * kPathConcepts - 1>;  // concepts with the relations between them, then -1s

class ConceptGraph {
 public:
  // Concepts and relations are numbered in alphabetical order, so that a tie goes to the lower number.
  ConceptGraph(const std::vector<std::string_view>& concepts, std::vector<Triple> triples);

  // A concept for each mention. One made only of function words is never mentioned.
  std::vector<int32_t> mentioned(std::string_view text, int64_t* tokens = nullptr) const;

  // The paths of 2 to `longest` concepts, root by root and best first.
  std::vector<Path> paths(std::string_view question, const std::vector<std::string_view>& context, int longest) const;

 private:
  struct Edge {
    int32_t tail, relation;  // the first of the relations that join the two
    int32_t relations;
  };
  class Tree;

  std::vector<Tokens> split_all(const std::vector<std::string_view>& concepts);

  Vocabulary vocabulary_;
  std::vector<uint8_t> has_content_;
  Phrases phrases_;
  std::vector<size_t> offsets_;
  std::vector<Edge> edges_;  // by head, then by tail
  std::vector<int32_t> in_degree_;
  double walks_of_three_ = 0, walks_of_four_ = 0;
};

}  // namespace qagn
