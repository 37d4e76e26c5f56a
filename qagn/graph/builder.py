"""The Python face of the C++ builder."""

import functools
import sys
from collections.abc import Collection, Iterator, Sequence
from typing import Protocol

import numpy as np

from qagn import _core
from qagn.errors import RecordError
from qagn.graph.batch import Batch
from qagn.graph.columns import Array, Columns
from qagn.graph.normalisers import normalisers
from qagn.records.record import Record, Refusal

# Nodes and names in a batch. The record that crosses it is the batch's last, so one of any size fits.
NODE_BUDGET = 20_000
COLUMNS = (*_core.COLUMNS, "node_normalisers")  # all that can be built
PLAIN_COLUMNS = (*_core.GRAPH_COLUMNS, "node_normalisers")  # those that every store has
WINDOW_COLUMNS = tuple(
    n for n in COLUMNS if n.startswith(("record_readings", "relation_", "window_", "token_", "path_"))
)
STRUCTURE_COLUMNS = tuple(name for name in COLUMNS if name not in WINDOW_COLUMNS)  # with the plain ones
VECTOR_COLUMNS = ("node_vectors", "query_vectors")


class Encoder(Protocol):
    name: str

    def columns(self, batch: Batch) -> dict[str, Array]:
        """Further columns, made from the batch's text."""


@functools.cache
def _parts(wanted: tuple[str, ...], coreference: bool) -> _core.Parts:
    return _core.Parts(set(wanted), coreference)


def build_batches(
    entries: Sequence[Record | Refusal],
    wanted: Collection[str] = COLUMNS,
    *,
    coreference: bool = True,
    node_budget: int = NODE_BUDGET,
) -> Iterator[Batch]:
    """Graphs with no edges. A record past a limit becomes a Refusal."""
    rest = list(entries)
    while rest:
        places = [place for place, entry in enumerate(rest) if isinstance(entry, Record)]
        records = Batch(rest).records
        columns, taken, refused = _core.build(records, node_budget, _parts(tuple(wanted), coreference))
        for index, cause in refused:
            rest[places[index]] = records[index].refuse(RecordError("too_large", cause))
        graphs = Columns(columns)
        if "node_normalisers" in wanted:
            columns["node_normalisers"] = normalisers(graphs)
        end = places[taken] if taken < len(places) else len(rest)
        yield Batch(rest[:end], graphs)
        rest = rest[end:]


def with_graphs(
    batch: Batch,
    wanted: Collection[str] = COLUMNS,
    *,
    coreference: bool = True,
    encoder: Encoder | None = None,
    node_budget: int = NODE_BUDGET,
) -> Iterator[Batch]:
    """The batch in parts, with the wanted columns and the encoder's. A store's own are used where they serve."""
    stored = None
    if batch.records and batch.store is not None and batch.store.coreference == coreference:
        vectors = VECTOR_COLUMNS if encoder and encoder.name == batch.store.encoder else ()
        stored = batch.store.columns_of(batch.records, {*PLAIN_COLUMNS, *wanted, *vectors})
    if stored is None:
        parts = build_batches(batch.entries, wanted, coreference=coreference, node_budget=node_budget)
    elif stored.arrays.keys() >= {*PLAIN_COLUMNS, *wanted}:
        parts = iter([Batch(batch.entries, stored)])
    else:  # it is older than some column, but its vectors still hold
        (built,) = build_batches(batch.entries, wanted, coreference=coreference, node_budget=sys.maxsize)
        if all(np.array_equal(stored[name], built.columns[name]) for name in ("node_start", "query_offsets")):
            built.columns.arrays |= {name: stored[name] for name in VECTOR_COLUMNS if name in stored.arrays}
        parts = iter([built])
    for part in parts:
        if encoder and part.records and "node_vectors" not in part.columns.arrays:
            part.columns.arrays |= encoder.columns(part)
        yield part
