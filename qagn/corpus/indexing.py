"""Builds an index from a stream of passages. Only its terms and one range of its postings are in memory at once."""

import itertools
import re
import tempfile
from array import array
from collections.abc import Iterable, Iterator

import msgspec
import numpy as np

from qagn import _core
from qagn.corpus.documents.passages import Passage
from qagn.corpus.index_file import TYPES, Spool
from qagn.records.atomic import writing
from qagn.records.progress import Progress

_BLOCK_PASSAGES = 2048
_POSTINGS_AT_ONCE = 1 << 26  # 8 bytes each
_QUALIFIED = re.compile(r"(.+?)(?: \((.+)\)|, (.+))")
_LONGEST_QUALIFIED_TITLE = 300

_Fields = tuple[str, str, str, int, tuple[str, ...]]  # of a Passage
_Texts = tuple[str, str, str, str, tuple[str, ...]]  # as the core takes them
_ENCODER, _DECODER = msgspec.msgpack.Encoder(), msgspec.msgpack.Decoder(_Fields)


def plain_title(title: str) -> tuple[str, str]:
    """ "Salt (2010 film)" is written "Salt", and "2010 film" tells it from its namesakes."""
    parts = _QUALIFIED.fullmatch(title) if len(title) <= _LONGEST_QUALIFIED_TITLE else None
    return (parts[1], parts[2] or parts[3]) if parts else (title, "")


def decode_passage(packed: bytes | memoryview) -> Passage:
    return Passage(*_DECODER.decode(packed))


def index_passages(passages: Iterable[Passage], progress: Progress | None = None) -> dict[str, Spool]:
    """The bytes of each of the index's arrays."""
    spools, indexer = {name: Spool() for name in TYPES}, _core.Indexer()
    with writing(tempfile.gettempdir()):
        offsets = array("q", [0])
        for block in _blocks(passages):
            packed = [_ENCODER.encode(msgspec.structs.astuple(passage)) for passage in block]
            offsets.extend(itertools.accumulate(map(len, packed), initial=offsets.pop()))
            spools["passages"].append(b"".join(packed))
            indexer.learn_names(list(map(_texts, block)))
            if progress:
                progress.advance(len(offsets) - 1)
        spools["passage_offsets"].append(offsets)

        # A text may mention a title that comes later, so its terms take a second pass.
        entry_bounds = [0]
        for block in _read_again(spools["passages"], offsets):
            spools["entries"].append(indexer.enter(list(map(_texts, block))))
            entry_bounds.append(spools["entries"].size)
        tables = indexer.close()
        ranges = _term_ranges(tables["posting_offsets"])
        while tables:
            name, table = tables.popitem()
            spools[name].append(table)
            del table

        for first, stop in ranges:
            indexer.begin_postings(first, stop)
            for start, end in itertools.pairwise(entry_bounds):
                indexer.post(np.frombuffer(spools["entries"].read(start, end), TYPES["entries"]))
            holders, weights = indexer.end_postings()
            spools["postings"].append(holders)
            spools["weights"].append(weights)
            del holders, weights
    return spools


def _texts(passage: Passage) -> _Texts:
    return passage.document, passage.title, plain_title(passage.title)[0], passage.text, passage.links


def _blocks(passages: Iterable[Passage]) -> Iterator[list[Passage]]:
    remaining = iter(passages)
    while block := list(itertools.islice(remaining, _BLOCK_PASSAGES)):
        yield block


def _read_again(spool: Spool, offsets: "array[int]") -> Iterator[list[Passage]]:
    for first in range(0, len(offsets) - 1, _BLOCK_PASSAGES):
        bounds = offsets[first : first + _BLOCK_PASSAGES + 1]
        base, packed = bounds[0], memoryview(spool.read(bounds[0], bounds[-1]))
        yield [decode_passage(packed[start - base : stop - base]) for start, stop in itertools.pairwise(bounds)]


def _term_ranges(posting_offsets: np.ndarray) -> list[tuple[int, int]]:
    """Runs of terms that have about _POSTINGS_AT_ONCE postings."""
    cuts = posting_offsets.searchsorted(range(_POSTINGS_AT_ONCE, posting_offsets[-1], _POSTINGS_AT_ONCE)).tolist()
    return list(itertools.pairwise(sorted({0, *cuts, len(posting_offsets) - 1})))
