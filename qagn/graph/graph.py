"""One record's entity graph, with SciPy and DGL views."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from qagn.errors import RecordError, import_extra
from qagn.graph.builder import PLAIN_COLUMNS, build_batches
from qagn.graph.columns import Array, Columns
from qagn.graph.edges import RELATIONS, csr
from qagn.graph.normalisers import compiled_kernel
from qagn.records.record import Refusal, parse_objects

if TYPE_CHECKING:
    import scipy.sparse

# All that a Graph reads. Its edges are made from these, which is faster than unpacking a store's.
_NODE_FIELDS = ("offsets", "document", "entity", "exact", "chain", "position", "start", "end", "normalisers", "vectors")
GRAPH_COLUMNS = ("record_subject", "link_offsets", "link_source", "link_target", *(f"node_{f}" for f in _NODE_FIELDS))


class Graph:
    """Each array has one entry a node. Nodes are sorted by support, then by start, then longest first."""

    def __init__(self, graphs: Columns, record: Mapping[str, Any]) -> None:
        self._graphs = graphs
        self.record = record
        self.subject = int(graphs["record_subject"][0])
        self.document: Array = graphs["node_document"]
        self.entity: Array = graphs["node_entity"]  # indexes the candidates, with the subject last
        self.exact: Array = graphs["node_exact"].view(bool)  # false for a node that coreference added
        self.chain: Array = graphs["node_chain"]  # -1 outside any chain
        self.position: Array = graphs["node_position"]  # of the first token in its support
        self.start: Array = graphs["node_start"]  # start and end index the support's string
        self.end: Array = graphs["node_end"]
        self.normalisers: Array = graphs["node_normalisers"]  # [nodes, 4], in the order of RELATIONS
        self.vectors: Array | None = graphs.arrays.get("node_vectors")  # from `qagn build --encoder`

    def __len__(self) -> int:
        return len(self.document)

    def __repr__(self) -> str:
        return f"Graph(id={self.record.get('id')!r}, nodes={len(self)})"

    @property
    def links(self) -> Array:
        """[links, 2]: a support, and another whose topic it mentions."""
        return np.stack([self._graphs["link_source"], self._graphs["link_target"]], axis=1)

    def adjacency(self, relation: str) -> "scipy.sparse.csr_matrix":
        """The symmetric [nodes, nodes] matrix of "doc", "match", "coref" or "complement"."""
        from scipy.sparse import csr_matrix

        indptr, indices = csr(self._graphs, relation)
        return csr_matrix((np.ones(len(indices), np.float32), indices, indptr), shape=(len(self), len(self)))

    def edges(self) -> tuple[Array, Array, Array]:
        """The source, target and relation (an index into RELATIONS) of every edge, sorted by relation."""
        parts = [csr(self._graphs, relation) for relation in RELATIONS]
        source = np.concatenate([indices for _, indices in parts], dtype=np.int64)
        target = np.concatenate([np.repeat(np.arange(len(self)), np.diff(indptr)) for indptr, _ in parts])
        return source, target, np.repeat(np.arange(len(RELATIONS)), [len(indices) for _, indices in parts])

    def to_dgl(self) -> Any:
        """A DGL graph as RelGraphConv takes it: `edata["type"]` and `edata["norm"]`, and the node arrays in `ndata`."""
        import torch

        os.environ.setdefault("DGLBACKEND", "pytorch")  # or DGL prints a prompt and writes to the home folder
        dgl = import_extra("dgl", "dgl")
        source, target, relation = self.edges()
        graph = dgl.graph((torch.from_numpy(source), torch.from_numpy(target)), num_nodes=len(self))
        graph.edata["type"] = torch.from_numpy(relation)
        graph.edata["norm"] = torch.from_numpy(self.normalisers[target, relation, None])
        for name in ("document", "entity", "exact", "chain", "position", "normalisers", "vectors"):
            if (values := getattr(self, name)) is not None:
                graph.ndata[name] = torch.from_numpy(values)
        return graph


def build_graph(record: Mapping[str, Any], *, coreference: bool = True) -> Graph:
    """The graph of one record. Raises RecordError where it has none."""
    compiled_kernel()
    (batch,) = build_batches([parse_objects(record, None, 1)], PLAIN_COLUMNS, coreference=coreference)
    if isinstance(refusal := batch.entries[0], Refusal):
        raise RecordError(refusal.code, refusal.cause)
    return Graph(batch.columns, record)
