// The four relations as CSR. Models never need these; stores, SciPy and DGL do.
#pragma once

#include <cstdint>
#include <vector>

namespace qagn {

enum Relation { kDoc, kMatch, kCoref, kComplement, kRelations };

// One graph's node columns. Nodes are sorted by document.
struct NodeGroups {
  int32_t size;
  const int32_t *document, *entity, *chain;
  const uint8_t* exact;
};

// Appends size + 1 row pointers, counted from 0, and each row's neighbours in rising order.
template <class Pointer, class Index>
void append_adjacency(const NodeGroups& nodes, Relation relation, std::vector<Pointer>& indptr,
                      std::vector<Index>& indices);

}  // namespace qagn
