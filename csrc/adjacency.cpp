#include "adjacency.h"

#include <algorithm>
#include <numeric>

namespace qagn {
namespace {

// The members of each group, in rising order. A negative group is no group.
class Members {
 public:
  explicit Members(std::vector<int32_t> groups) : groups_(std::move(groups)) {
    starts_.assign(groups_.empty() ? 2 : *std::max_element(groups_.begin(), groups_.end()) + 3, 0);
    for (const int32_t group : groups_)
      if (group >= 0) ++starts_[group + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    members_.resize(starts_.back());
    for (size_t node = 0; node < groups_.size(); ++node)
      if (groups_[node] >= 0) members_[starts_[groups_[node] + 1]++] = static_cast<int32_t>(node);
  }

  const int32_t* begin(int32_t node) const {
    return members_.data() + (groups_[node] < 0 ? 0 : starts_[groups_[node]]);
  }
  const int32_t* end(int32_t node) const { return members_.data() + starts_[groups_[node] + 1]; }

 private:
  std::vector<int32_t> groups_, starts_, members_;
};

Members members_of(const NodeGroups& nodes, Relation relation) {
  const int32_t* column = relation == kDoc ? nodes.document : relation == kCoref ? nodes.chain : nodes.entity;
  std::vector<int32_t> groups(column, column + nodes.size);
  for (int32_t node = 0; relation == kMatch && node < nodes.size; ++node)
    if (!nodes.exact[node]) groups[node] = -1;
  return Members(std::move(groups));
}

}  // namespace

template <class Pointer, class Index>
void append_adjacency(const NodeGroups& nodes, Relation relation, std::vector<Pointer>& indptr,
                      std::vector<Index>& indices) {
  const size_t first = indices.size();
  indptr.push_back(0);
  if (relation != kComplement) {
    const Members clique = members_of(nodes, relation);
    for (int32_t node = 0; node < nodes.size; ++node) {
      const int32_t *begin = clique.begin(node), *end = clique.end(node);
      const int32_t* self = std::lower_bound(begin, end, node);
      indices.insert(indices.end(), begin, self);
      if (self != end) indices.insert(indices.end(), self + 1, end);
      indptr.push_back(static_cast<Pointer>(indices.size() - first));
    }
    return;
  }

  // Chains stay inside their document, so a row is the runs between its document and its matches.
  const Members documents = members_of(nodes, kDoc), matches = members_of(nodes, kMatch);
  std::vector<Index> everyone(nodes.size);
  std::iota(everyone.begin(), everyone.end(), Index{0});
  for (int32_t node = 0; node < nodes.size; ++node) {
    const int32_t* match = matches.begin(node);
    const auto append_unmatched = [&](int32_t from, int32_t to) {
      for (match = std::lower_bound(match, matches.end(node), from); from < to;) {
        const int32_t stop = match != matches.end(node) && *match < to ? *match++ : to;
        indices.insert(indices.end(), everyone.begin() + from, everyone.begin() + stop);
        from = stop + 1;
      }
    };
    append_unmatched(0, *documents.begin(node));
    append_unmatched(documents.end(node)[-1] + 1, nodes.size);
    indptr.push_back(static_cast<Pointer>(indices.size() - first));
  }
}

// Narrow for stores, wide for a graph of any size.
template void append_adjacency(const NodeGroups&, Relation, std::vector<int32_t>&, std::vector<uint16_t>&);
template void append_adjacency(const NodeGroups&, Relation, std::vector<int64_t>&, std::vector<int32_t>&);

}  // namespace qagn
