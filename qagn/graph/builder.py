"""The Python face of the C++ builder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from qagn import _core
from qagn.errors import RecordError
from qagn.graph.graphs import Array, Graphs
from qagn.graph.normalisers import normalisers
from qagn.records.record import Record, Refusal

# Nodes and names in a batch. The record that crosses it is the batch's last, so one of any size fits.
NODE_BUDGET = 20_000


class Encoder(Protocol):
    name: str

    def columns(self, batch: "Batch") -> dict[str, Array]:
        """Further columns, made from the batch's text."""


@dataclass(frozen=True)
class Batch:
    """Entries in input order, and a graph for each that is a Record."""

    entries: Sequence[Record | Refusal]
    graphs: Graphs
    encoder: str | None = None  # whose columns the graphs already have

    @property
    def records(self) -> list[Record]:
        return [entry for entry in self.entries if isinstance(entry, Record)]

    def encoded(self, encoder: Encoder | None) -> "Batch":
        if encoder is None or encoder.name == self.encoder or not len(self.graphs):
            return self
        return Batch(self.entries, Graphs(self.graphs.columns | encoder.columns(self)), encoder.name)

    def halves(self) -> tuple["Batch", "Batch"]:
        first, second = self.entries[: len(self.entries) // 2], self.entries[len(self.entries) // 2 :]
        cut = sum(isinstance(entry, Record) for entry in first)
        return Batch(first, self.graphs.slice(0, cut), self.encoder), Batch(
            second, self.graphs.slice(cut, len(self.graphs)), self.encoder
        )


def build_batches(
    entries: Sequence[Record | Refusal], *, node_budget: int = NODE_BUDGET, coreference: bool = True
) -> Iterator[Batch]:
    """Graphs with their normalisers and no edges. A record past a limit becomes a Refusal."""
    rest = list(entries)
    while rest:
        places = [(place, entry) for place, entry in enumerate(rest) if isinstance(entry, Record)]
        inputs = [
            (record.query, record.is_question, record.names, record.supports, record.chains) for _, record in places
        ]
        columns, taken, refused = _core.build(inputs, node_budget, _core.Parts(set(_core.COLUMNS), coreference))
        for index, cause in refused:
            place, record = places[index]
            rest[place] = record.refuse(RecordError("too_large", cause))
        graphs = Graphs(columns)
        columns["node_normalisers"] = normalisers(graphs)
        end = places[taken][0] if taken < len(places) else len(rest)
        yield Batch(rest[:end], graphs)
        rest = rest[end:]
