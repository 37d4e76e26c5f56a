"""Frozen contextual vectors for mentions and query words, from any encoder of token sequences."""

import hashlib
import itertools
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch

from qagn import _core
from qagn.graph.batch import Batch
from qagn.graph.columns import Array
from qagn.layers.devices import working_on
from qagn.layers.scripting import inference
from qagn.records.record import Record

_PASS_TOKENS = {"cpu": 1024, "cuda": 16384}  # what stays in a core's cache, and what keeps a GPU busy
_MOST_CACHED_BYTES = 16 << 30


class Tokenizer(Protocol):
    description: str
    window: int  # the most tokens in one pass
    prefix: Array  # the ids that go before and after each window's
    suffix: Array

    def split(self, text: str) -> tuple[Array, Array]:
        """Each token's ids, and its start and end in the text."""


class Encoded(NamedTuple):
    vectors: Array  # [tokens, width], float16
    spans: Array  # [tokens, 2]

    def means(self, starts: Array, ends: Array) -> Array:
        """The mean over the tokens that each span of characters touches."""
        first, stop = np.searchsorted(self.spans[:, 1], starts, "right"), np.searchsorted(self.spans[:, 0], ends)
        lengths = torch.from_numpy(np.maximum(stop - first, 0))
        offsets = lengths.cumsum(0) - lengths
        tokens = torch.arange(int(lengths.sum())) + torch.repeat_interleave(torch.from_numpy(first) - offsets, lengths)
        vectors = torch.from_numpy(self.vectors.take(tokens, 0)).float()
        return torch.nn.functional.embedding_bag(torch.arange(len(tokens)), vectors, offsets).half().numpy()


class SupportCache:
    """Supports repeat across records. Their vectors are kept in a temporary file, which SQLite removes."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False, isolation_level=None)
        self._database.execute("PRAGMA journal_mode = OFF")
        self._database.execute("CREATE TABLE cache (key BLOB PRIMARY KEY, width INTEGER, vectors BLOB, spans BLOB)")
        self._lock, self._size = threading.Lock(), 0

    def get(self, text: str) -> Encoded | None:
        with self._lock:
            row = self._database.execute("SELECT * FROM cache WHERE key = ?", (_key(text),)).fetchone()
        if row is None:
            return None
        return Encoded(np.frombuffer(row[2], np.float16).reshape(-1, row[1]), np.frombuffer(row[3], int).reshape(-1, 2))

    def put(self, text: str, encoded: Encoded) -> None:
        row = (_key(text), encoded.vectors.shape[1], encoded.vectors.tobytes(), encoded.spans.astype(int).tobytes())
        with self._lock:
            try:
                if self._size < _MOST_CACHED_BYTES:
                    self._database.execute("INSERT OR IGNORE INTO cache VALUES (?, ?, ?, ?)", row)
                    self._size += encoded.vectors.nbytes
            except (sqlite3.OperationalError, sqlite3.DataError):  # no room: it is only a cache
                self._size = _MOST_CACHED_BYTES


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


class ContextualEncoder:
    def __init__(self, name: str, module: Any, tokenizer: Tokenizer, width: int) -> None:
        """`module` maps padded ids and lengths, longest text first, to [texts, tokens, width]."""
        self.name, self.module, self.tokenizer, self.width = name, module, tokenizer, width
        self._cache = SupportCache()

    def columns(self, batch: Batch) -> dict[str, Array]:
        """`node_vectors` and `query_vectors`. A support with no mention isn't encoded."""
        graphs = batch.columns
        wanted: dict[str, list[tuple[Array, Array, Array]]] = defaultdict(list)  # text: rows, starts, ends
        for index, record in enumerate(batch.records):
            nodes = np.arange(*graphs["node_offsets"][index : index + 2])
            documents, firsts = np.unique(graphs["node_document"][nodes], return_index=True)
            for document, rows in zip(documents, np.split(nodes, firsts[1:]), strict=False):
                wanted[record.supports[document]].append((rows, graphs["node_start"][rows], graphs["node_end"][rows]))
            words = np.arange(*graphs["query_offsets"][index : index + 2])
            text, spans = _query_spans(record, graphs["query_hashes"][words, 0])
            wanted[text].append((words + len(graphs["node_start"]), spans[:, 0], spans[:, 1]))

        vectors = np.zeros((len(graphs["node_start"]) + len(graphs["query_hashes"]), self.width), np.float16)
        for text, encoded in self.encode(list(wanted)):
            for rows, starts, ends in wanted[text]:
                vectors[rows] = encoded.means(starts, ends)
        return dict(zip(("node_vectors", "query_vectors"), np.split(vectors, [len(graphs["node_start"])]), strict=True))

    def encode(self, texts: list[str]) -> Iterator[tuple[str, Encoded]]:
        """Each text with its tokens' vectors, in any order."""
        split = {}
        for text in texts:
            if (cached := self._cache.get(text)) is not None:
                yield text, cached
            else:
                split[text] = self.tokenizer.split(text)
        windows = [
            (text, *window) for text, (ids, _) in split.items() for window in _windows(len(ids), self.tokenizer.window)
        ]
        windows.sort(key=lambda window: window[1].start - window[1].stop)
        left = {text: len(ids) for text, (ids, _) in split.items()}
        partial: dict[str, Array] = {}
        done, most_tokens = 0, _PASS_TOKENS[self._device.type]
        while done < len(windows):
            seen = windows[done][1]
            group = windows[done : (done := done + max(1, most_tokens // (seen.stop - seen.start + 2)))]
            for (text, seen, kept), vectors in zip(
                group, self._run([split[t][0][s] for t, s, _ in group]), strict=True
            ):
                if text not in partial:
                    partial[text] = np.empty((left[text], self.width), np.float16)
                partial[text][kept] = vectors[kept.start - seen.start : kept.stop - seen.start]
                left[text] -= kept.stop - kept.start
                if not left[text]:
                    self._cache.put(text, encoded := Encoded(partial.pop(text), split[text][1]))
                    yield text, encoded

    @property
    def _device(self) -> torch.device:
        return torch.device(next(itertools.chain(self.module.parameters(), self.module.buffers())).device)

    @inference()
    def _run(self, windows: list[Array]) -> Array:
        prefix, suffix = self.tokenizer.prefix, self.tokenizer.suffix
        rows = [torch.from_numpy(np.concatenate([prefix, ids, suffix])) for ids in windows]
        with working_on(device := self._device, "in the encoder"):
            ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(device)
            vectors = self.module(ids, torch.tensor(list(map(len, rows)), device=device))
            return np.asarray(vectors[:, len(prefix) :].half().cpu())


def _windows(tokens: int, window: int) -> Iterator[tuple[slice, slice]]:
    """What each pass sees, and the part of that whose vectors are kept, which has context on both sides."""
    margin, start = window // 8, 0
    while start < tokens:
        first = max(0, min(start - margin, tokens - window))
        last = min(tokens, first + window)
        stop = last if last == tokens else last - margin
        yield slice(first, last), slice(start, stop)
        start = stop


def query_text(record: Record) -> str:
    """The query as words."""
    text = record.query.strip()
    return record.relation.replace("_", " ") + text[len(record.relation) :]


def _query_spans(record: Record, hashes: Array) -> tuple[str, Array]:
    """The query as words, and where in it each of the builder's query words stands."""
    text = query_text(record)
    tokens = _core.tokens([text])
    places = defaultdict(list)
    for word, span in zip(tokens.hashes[::-1, 0].tolist(), tokens.spans[::-1].tolist(), strict=True):
        places[word].append(span)
    return text, np.array([places[word].pop() if places[word] else (0, 0) for word in hashes.tolist()], int).reshape(
        -1, 2
    )
