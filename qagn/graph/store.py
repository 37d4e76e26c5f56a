"""The HDF5 graph store, laid out as docs/store.md describes."""

import contextlib
import itertools
import math
import operator
import os
from collections.abc import Iterator
from typing import Any, Self

import h5py
import numpy as np

from qagn import _core
from qagn.errors import StoreError, import_extra
from qagn.graph.builder import Batch, build_batches
from qagn.graph.edges import RELATIONS
from qagn.graph.graph import GRAPH_COLUMNS, Graph
from qagn.graph.graphs import Array, Graphs, level_of, slice_columns
from qagn.records.atomic import replacing
from qagn.records.entries import Entry
from qagn.records.files import StrPath, display_name, require_readable
from qagn.records.reader import CHUNK_BYTES, CHUNK_RECORDS

FORMAT, FORMAT_VERSION = "qagn-store", 1
EDGE_LEVELS = ("row", *RELATIONS)


class GraphStore:
    """A sequence of Graphs. It pickles, and each process that gets one opens the file for itself."""

    def __init__(self, path: StrPath) -> None:
        require_readable([path])
        self.path, self.name = os.path.abspath(path), display_name(path)
        self._file: h5py.File | None = None
        self._datasets: dict[str, h5py.Dataset] = {}
        self._process = 0
        with self._reading() as datasets:
            attributes: dict[str, Any] = dict(self._file.attrs) if self._file else {}
            if attributes.get("format") != FORMAT:
                raise StoreError(f"{self.name}: this HDF5 file is not a graph store from `qagn build`")
            if (version := attributes["format_version"]) > FORMAT_VERSION:
                raise StoreError(
                    f"{self.name}: the store has format version {version}, and this qagn reads up to "
                    f"{FORMAT_VERSION}; upgrade qagn"
                )
            self.encoder: str | None = attributes.get("encoder")
            self.coreference = bool(attributes["coreference"])
            # Another builder's graphs are never used: the records are built again as they are read.
            self.stale = bool(attributes["builder_version"] != _core.BUILDER_VERSION)
            self._length = len(datasets["json_offsets"]) - 1

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> Graph:
        index = range(len(self))[operator.index(index)]
        if self.stale:
            (batch,) = build_batches([self.entries(index, index + 1)[0].parse()], coreference=self.coreference)
            return Graph(batch.graphs, batch.entries[0].fields)
        with self._reading() as datasets:
            graph = slice_columns(
                {name: datasets[name] for name in GRAPH_COLUMNS if name in datasets}, index, index + 1
            )
        return Graph(graph, self.entries(index, index + 1)[0].decode())

    def __iter__(self) -> Iterator[Graph]:
        return map(self.__getitem__, range(len(self)))

    def read(self, start: int, stop: int, *, without: tuple[str, ...] = ()) -> Graphs:
        """The stored columns of a run of records, less the columns or levels named in `without`."""
        with self._reading() as datasets:
            wanted = {name: data for name, data in datasets.items() if not {name, level_of(name)} & {*without}}
            return slice_columns(wanted, start, stop)

    def column(self, name: str) -> Array:
        with self._reading() as datasets:
            return np.asarray(datasets[name])

    def entries(self, start: int, stop: int) -> list[Entry]:
        """The records as they were given. An entry's line is its place in the store, counted from 1."""
        with self._reading() as datasets:
            offsets = datasets["json_offsets"][start : stop + 1]
            text = datasets["json_bytes"][offsets[0] : offsets[-1]].tobytes()
        bounds = (offsets - offsets[0]).tolist()
        return [Entry(text[a:b], start + i + 1, 0, self.name) for i, (a, b) in enumerate(itertools.pairwise(bounds))]

    def batch(self, start: int, stop: int, encoder: str | None) -> Batch:
        """With the store's vectors only if they are that encoder's."""
        entries = [entry.parse() for entry in self.entries(start, stop)]
        encoder = encoder if encoder == self.encoder else None
        unwanted = ("json", *EDGE_LEVELS, *(() if encoder else ("node_vectors", "query_vectors")))
        return Batch(entries, self.read(start, stop, without=unwanted), encoder)

    def save_dgl(self, path: StrPath) -> None:
        """Write every Graph.to_dgl() to a file for `dgl.load_graphs`. DGL needs them all in memory to do it."""
        graphs = [graph.to_dgl() for graph in self]
        with replacing(path) as draft:
            import_extra("dgl", "dgl").save_graphs(str(draft), graphs)

    def runs(self, most_nodes: int, scale: float = 1) -> Iterator[tuple[int, int]]:
        """Covers the store with (start, stop) runs that are each worth one read, and fit in memory."""
        start = 0
        while start < len(self):
            ahead = slice(start, start + math.ceil(CHUNK_RECORDS * scale) + 1)
            with self._reading() as datasets:
                text, nodes = datasets["json_offsets"][ahead], datasets["node_offsets"][ahead]
            fitting = (text[:-1] - text[0] < 2 * CHUNK_BYTES * scale) & (nodes[:-1] - nodes[0] < most_nodes)
            yield start, (start := start + int(fitting.sum()))

    def close(self) -> None:
        if self._file is not None and self._process == os.getpid():
            self._file.close()
        self._file, self._datasets = None, {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_file": None, "_datasets": {}}

    @contextlib.contextmanager
    def _reading(self) -> Iterator[dict[str, h5py.Dataset]]:
        try:
            if self._file is None or self._process != os.getpid():
                # A store never changes once it has its name, and read-only or network folders may refuse locks.
                self._file, self._process = h5py.File(self.path, "r", locking=False), os.getpid()
                self._datasets = {name: self._file[name] for name in self._file}
            yield self._datasets
        except (OSError, KeyError, RuntimeError) as error:
            raise StoreError(f"{self.name}: the store is cut off or damaged ({error}); build it again") from error
