"""The four relations as CSR."""

import numpy as np

from qagn import _core
from qagn.graph.columns import Array, Columns, offsets_of

RELATIONS = ("doc", "match", "coref", "complement")
# Complement is quadratic: this many nodes may have 16 million edges.
MOST_NODES_WITH_EDGES = 4096


def _groups(graphs: Columns) -> tuple[Array, Array, Array, Array, Array]:
    offsets, document, entity = graphs["node_offsets"], graphs["node_document"], graphs["node_entity"]
    return offsets, document, entity, graphs["node_chain"], graphs["node_exact"]


def edge_columns(graphs: Columns) -> dict[str, Array]:
    """The store's edge columns. A graph over MOST_NODES_WITH_EDGES has no rows in them."""
    nodes = graphs.sizes("node")
    columns = {"row_offsets": offsets_of(np.where(nodes <= MOST_NODES_WITH_EDGES, nodes + 1, 0))}
    for index, relation in enumerate(RELATIONS):
        indptr, indices, offsets = _core.narrow_adjacency(*_groups(graphs), index, MOST_NODES_WITH_EDGES)
        columns |= {f"row_{relation}": indptr, f"{relation}_indices": indices, f"{relation}_offsets": offsets}
    return columns


def csr(graph: Columns, relation: str) -> tuple[Array, Array]:
    """indptr and indices of one relation, in a batch of one graph of any size."""
    if relation not in RELATIONS:
        raise ValueError(f"{relation!r} is no relation; expected one of {', '.join(RELATIONS)}")
    indptr, indices, _ = _core.wide_adjacency(*_groups(graph), RELATIONS.index(relation), len(graph["node_entity"]))
    return (indptr.astype(np.int32) if len(indices) < 2**31 else indptr), indices
