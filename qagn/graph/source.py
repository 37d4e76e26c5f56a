"""Opens any INPUT as a stream of chunks, each of which a worker can turn into a batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from qagn.graph.batch import Batch
from qagn.graph.builder import NODE_BUDGET
from qagn.records.entries import Entry
from qagn.records.files import StrPath, starts_with
from qagn.records.inputs import read_chunks
from qagn.records.plain import parse_packed
from qagn.records.ranges import Survey, read_range

if TYPE_CHECKING:
    from qagn.graph.store import GraphStore


@dataclass(frozen=True)
class TextChunk:
    entries: list[Entry]

    def __len__(self) -> int:
        return len(self.entries)

    def after(self, count: int) -> "TextChunk":
        return TextChunk(self.entries[count:])


@dataclass(frozen=True)
class RangeChunk:
    path: str
    name: str
    survey: Survey
    first_line: int
    skipped: int = 0

    def __len__(self) -> int:
        return self.survey.records - self.skipped

    @property
    def entries(self) -> list[Entry]:
        return read_range(self.path, self.name, self.survey.start, self.survey.stop, self.first_line)[self.skipped :]

    def after(self, count: int) -> "RangeChunk":
        return replace(self, skipped=self.skipped + count)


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


Chunk = TextChunk | RangeChunk | StoreChunk
Runner = Callable[[Sequence[StrPath], int, float], Iterator[Any]]  # maps a job's work over open_chunks, elsewhere


def batch_of(chunk: Chunk, *, packed: bool = False) -> Batch:
    """`packed` is far quicker where only the C++ core will read the supports."""
    entries = parse_packed(chunk.entries) if packed else [entry.parse() for entry in chunk.entries]
    return Batch(entries, store=chunk.store if isinstance(chunk, StoreChunk) else None)


def open_chunks(paths: Iterable[StrPath], skip: int = 0, scale: float = 1) -> Iterator[Chunk]:
    """The chunks of all the inputs, less their first `skip` records, which aren't parsed."""
    return skipping((chunk for path in paths for chunk in _chunks_of(path, scale)), skip)


def skipping(chunks: Iterable[Chunk], skip: int) -> Iterator[Chunk]:
    for chunk in chunks:
        if skip < len(chunk) or not chunk:
            yield chunk.after(skip)
        skip = max(0, skip - len(chunk))


def open_entries(paths: Iterable[StrPath]) -> Iterator[Entry]:
    for chunk in open_chunks(paths):
        yield from chunk.entries


def is_store(path: StrPath) -> bool:
    return starts_with(path, b"\x89HDF\r\n\x1a\n")


def _chunks_of(path: StrPath, scale: float) -> Iterator[Chunk]:
    if not is_store(path):
        return map(TextChunk, read_chunks(path, scale))
    from qagn.graph.store import GraphStore  # h5py loads only where there is a store

    store = GraphStore(path)
    return (StoreChunk(store, start, stop) for start, stop in store.runs(int(NODE_BUDGET * max(scale, 1)), scale))
