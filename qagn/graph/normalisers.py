"""The normalisers 1 / c_ir of equation 2, from group sizes alone."""

import functools
from collections.abc import Callable

import numpy as np

from qagn.graph.columns import Array, Columns
from qagn.graph.kernels import compiled

# Loading numba takes most of a second, in which Python runs the same kernel over many more nodes than this.
_MOST_INTERPRETED_NODES = 2000


def _inverse_in_degrees(
    offsets: Array, document: Array, entity: Array, exact: Array, chain: Array, cell: Array
) -> Array:
    normalisers = np.zeros((len(document), 4), np.float32)
    for graph in range(len(offsets) - 1):
        first, end = offsets[graph], offsets[graph + 1]
        groups = 1
        for i in range(first, end):
            groups = max(groups, document[i] + 1, entity[i] + 1, chain[i] + 1, cell[i] + 1)
        sizes = np.zeros((groups, 4), np.int64)
        for i in range(first, end):
            sizes[document[i], 0] += 1
            sizes[entity[i], 1] += exact[i]
            sizes[max(chain[i], 0), 2] += chain[i] >= 0
            sizes[cell[i], 3] += 1
        for i in range(first, end):
            doc = sizes[document[i], 0]
            match, both = (sizes[entity[i], 1], sizes[cell[i], 3]) if exact[i] else (1, 1)
            coref = sizes[chain[i], 2] if chain[i] >= 0 else 1
            for relation, degree in enumerate((doc - 1, match - 1, coref - 1, end - first - doc - match + both)):
                if degree > 0:
                    normalisers[i, relation] = 1 / degree
    return normalisers


@functools.cache
def compiled_kernel() -> Callable[..., Array]:
    import numba

    kernel: Callable[..., Array] = compiled(numba.njit, nogil=True, boundscheck=True)(_inverse_in_degrees)
    return kernel


def normalisers(graphs: Columns) -> Array:
    """[nodes, 4] float32, for doc, match, coref and complement; 0 where a node has no neighbour."""
    fields = ("offsets", "document", "entity", "exact", "chain", "cell")
    interpret = len(graphs["node_entity"]) <= _MOST_INTERPRETED_NODES and not compiled_kernel.cache_info().currsize
    return (_inverse_in_degrees if interpret else compiled_kernel())(*(graphs[f"node_{field}"] for field in fields))
