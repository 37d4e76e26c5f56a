"""Opens any INPUT as a stream of chunks, each of which a worker can turn into graphs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from qagn.graph.builder import NODE_BUDGET, Batch, build_batches
from qagn.records.entries import Entry
from qagn.records.reader import StrPath, read_chunks, starts_with

if TYPE_CHECKING:
    from qagn.graph.store import GraphStore


@dataclass(frozen=True)
class TextChunk:
    entries: list[Entry]

    def __len__(self) -> int:
        return len(self.entries)

    def after(self, count: int) -> "TextChunk":
        return TextChunk(self.entries[count:])

    def batches(self, coreference: bool, node_budget: int = NODE_BUDGET, encoder: str | None = None) -> Iterator[Batch]:
        records = [entry.parse() for entry in self.entries]
        return build_batches(records, coreference=coreference, node_budget=node_budget)


@dataclass(frozen=True)
class StoreChunk:
    store: "GraphStore"
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    def entries(self) -> list[Entry]:
        return self.store.entries(self.start, self.stop)

    def after(self, count: int) -> "StoreChunk":
        return StoreChunk(self.store, self.start + count, self.stop)

    def batches(self, coreference: bool, node_budget: int = NODE_BUDGET, encoder: str | None = None) -> Iterator[Batch]:
        if self.store.stale or self.store.coreference != coreference:
            return TextChunk(self.entries).batches(coreference, node_budget)
        return iter([self.store.batch(self.start, self.stop, encoder)])


Chunk = TextChunk | StoreChunk


def open_chunks(
    paths: Iterable[StrPath], skip: int = 0, scale: float = 1, most_nodes: int = NODE_BUDGET
) -> Iterator[Chunk]:
    """The chunks of all the inputs, less their first `skip` records, which aren't parsed."""
    for path in paths:
        for chunk in _chunks_of(path, scale, most_nodes):
            if skip < len(chunk) or not chunk:
                yield chunk.after(skip)
            skip = max(0, skip - len(chunk))


def open_entries(paths: Iterable[StrPath]) -> Iterator[Entry]:
    for chunk in open_chunks(paths):
        yield from chunk.entries


def is_store(path: StrPath) -> bool:
    return starts_with(path, b"\x89HDF\r\n\x1a\n")


def _chunks_of(path: StrPath, scale: float, most_nodes: int) -> Iterator[Chunk]:
    if not is_store(path):
        return map(TextChunk, read_chunks(path, scale))
    from qagn.graph.store import GraphStore  # h5py loads only where there is a store

    store = GraphStore(path)
    return (StoreChunk(store, start, stop) for start, stop in store.runs(most_nodes, scale))
