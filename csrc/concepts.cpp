#include "concepts.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <tuple>

namespace qagn {
namespace {

constexpr int kKept = 2, kAnywhere = 4;  // c4 needn't be in the context
constexpr double kTie = 1e9;             // scores that agree to nine places are tied

}  // namespace

// One record's trees. A subtree depends on its path only through how many ways there are to walk it, so each is
// scored once, and a hub costs its degree however many paths reach it.
class ConceptGraph::Tree {
 public:
  Tree(const ConceptGraph& graph, const std::vector<std::string_view>& context, int longest)
      : graph_(graph), longest_(longest) {
    int64_t tokens = 0;
    for (const std::string_view text : context)
      for (const int32_t concept_id : graph.mentioned(text, &tokens)) {
        const int32_t place = places_.number(concept_id);
        if (place == count(concepts_)) concepts_.push_back(concept_id), frequencies_.push_back(0);
        ++frequencies_[place];
      }
    for (double& frequency : frequencies_) frequency /= tokens;
    std::sort(concepts_.begin(), concepts_.end());
  }

  // Appends each way from path's last concept, its `length`th, to a leaf.
  void follow(Path path, int length, int32_t ways, std::vector<Path>& paths) {
    const Best best = best_children(path[2 * length - 2], length, ways);
    if (!best.size && length > 1) paths.push_back(path);
    for (int i = 0; i < best.size && length < kPathConcepts; ++i) {
      const Edge& edge = *best.edges[i];
      path[2 * length - 1] = edge.relation, path[2 * length] = edge.tail;
      follow(path, length + 1, ways * edge.relations, paths);
    }
  }

 private:
  struct Best {
    const Edge* edges[kKept];
    int size = 0;
    double mean = 0;  // of their cumulative scores
  };
  struct Child {
    const Edge* edge;
    double score;
  };

  Best best_children(int32_t parent, int length, int32_t ways) {
    if (length == longest_) return {};
    if (length >= kAnywhere) ways = 1;  // only c4's score depends on them
    const uint64_t key = pair_key(parent, ways * kPathConcepts + length);
    if (const int32_t known = scored_.find(key); known != IdTable::kAbsent) return best_[known];

    std::vector<Child>& children = children_[length];
    children.clear();
    length + 1 == kAnywhere ? score_by_npmi(parent, ways, children) : score_by_frequency(parent, children);
    double total = 0;
    for (Child& child : children) total += child.score = std::exp(child.score);
    for (Child& child : children)
      child.score =
          child.score / total + best_children(child.edge->tail, length + 1, ways * child.edge->relations).mean;

    Best best;
    best.size = std::min(count(children), kKept);
    std::partial_sort(children.begin(), children.begin() + best.size, children.end(), [](Child a, Child b) {
      return std::pair(-std::rint(a.score * kTie), a.edge) < std::pair(-std::rint(b.score * kTie), b.edge);
    });
    for (int i = 0; i < best.size; ++i) best.edges[i] = children[i].edge, best.mean += children[i].score / best.size;
    scored_.insert(key, count(best_));
    best_.push_back(best);
    return best;
  }

  // Walks the shorter of the parent's edges and the context's concepts.
  void score_by_frequency(int32_t parent, std::vector<Child>& children) const {
    const Edge* edge = graph_.edges_.data() + graph_.offsets_[parent];
    const Edge* const end = graph_.edges_.data() + graph_.offsets_[parent + 1];
    const auto add = [&] {
      if (const int32_t place = places_.find(edge->tail); place != IdTable::kAbsent)
        children.push_back({edge, frequencies_[place]});
    };
    if (end - edge < 8 * count(concepts_)) {
      for (; edge < end; ++edge) add();
      return;
    }
    for (const int32_t concept_id : concepts_) {
      edge = std::lower_bound(edge, end, concept_id, [](const Edge& a, int32_t tail) { return a.tail < tail; });
      if (edge < end && edge->tail == concept_id) add();
    }
  }

  void score_by_npmi(int32_t parent, int32_t ways, std::vector<Child>& children) const {
    const double so_far = ways / graph_.walks_of_three_;
    for (size_t i = graph_.offsets_[parent]; i < graph_.offsets_[parent + 1]; ++i) {
      const Edge& edge = graph_.edges_[i];
      const double joint = static_cast<double>(ways) * edge.relations / graph_.walks_of_four_;
      const double alone = static_cast<double>(graph_.in_degree_[edge.tail]) / graph_.in_degree_.size();
      children.push_back({&edge, joint < 1 ? std::log(joint / (alone * so_far)) / -std::log(joint) : 1});
    }
  }

  const ConceptGraph& graph_;
  const int longest_;
  IdTable places_{256}, scored_{1024};
  std::vector<int32_t> concepts_;
  std::vector<double> frequencies_;
  std::vector<Best> best_;
  std::vector<Child> children_[kPathConcepts];
};

ConceptGraph::ConceptGraph(const std::vector<std::string_view>& concepts, std::vector<Triple> triples)
    : phrases_(split_all(concepts)), offsets_(concepts.size() + 1), in_degree_(concepts.size()) {
  for (Triple& triple : triples) {
    if (std::min(triple[0], triple[2]) < 0 || std::max(triple[0], triple[2]) >= count(concepts))
      throw std::out_of_range("a triple names no concept");
    triple = {phrases_.first_alike(triple[0]), phrases_.first_alike(triple[2]), triple[1]};
  }
  std::sort(triples.begin(), triples.end());
  triples.erase(std::unique(triples.begin(), triples.end()), triples.end());

  constexpr int32_t kMostRelations = 100;  // between two concepts, so that a path's ways fit in 32 bits
  std::vector<double> incoming(concepts.size()), outgoing(concepts.size());
  int32_t last_head = -1;
  for (const auto& [head, tail, relation] : triples) {
    if (head == tail) continue;
    if (head != last_head || tail != edges_.back().tail)
      edges_.push_back({tail, relation, 0}), ++offsets_[head + 1], ++in_degree_[tail], last_head = head;
    if (edges_.back().relations < kMostRelations) ++edges_.back().relations, ++incoming[tail], ++outgoing[head];
  }
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  for (int32_t head = 0; head < count(concepts); ++head) {
    walks_of_three_ += incoming[head] * outgoing[head];
    for (size_t i = offsets_[head]; i < offsets_[head + 1]; ++i)
      walks_of_four_ += incoming[head] * edges_[i].relations * outgoing[edges_[i].tail];
  }
}

std::vector<Tokens> ConceptGraph::split_all(const std::vector<std::string_view>& concepts) {
  std::vector<Tokens> split;
  for (const std::string_view name : concepts) {
    const Tokens& tokens = split.emplace_back(vocabulary_.split(name));
    has_content_.push_back(std::any_of(tokens.begin(), tokens.end(), [](const Token& t) { return t.is_content(); }));
  }
  return split;
}

std::vector<int32_t> ConceptGraph::mentioned(std::string_view text, int64_t* tokens) const {
  const Tokens split = vocabulary_.split_known(text);
  if (tokens) *tokens += count(split);
  std::vector<int32_t> concepts;
  phrases_.find(split, [&](int32_t concept_id, Span) {
    if (has_content_[concept_id]) concepts.push_back(concept_id);
  });
  return concepts;
}

std::vector<Path> ConceptGraph::paths(std::string_view question, const std::vector<std::string_view>& context,
                                      int longest) const {
  std::vector<int32_t> roots = mentioned(question);
  std::sort(roots.begin(), roots.end());
  roots.erase(std::unique(roots.begin(), roots.end()), roots.end());
  Tree tree(*this, context, std::clamp(longest, 2, kPathConcepts));
  std::vector<Path> paths;
  for (const int32_t root : roots) {
    Path path;
    path.fill(-1);
    path[0] = root;
    tree.follow(path, 1, 1, paths);
  }
  return paths;
}

}  // namespace qagn
