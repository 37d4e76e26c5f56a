"""The HDF5 graph store, laid out as docs/store.md describes."""

import itertools
import math
import operator
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from qagn.errors import StoreError, import_extra
from qagn.graph.column_file import ColumnFile
from qagn.graph.columns import Columns
from qagn.graph.graph import GRAPH_COLUMNS, Graph
from qagn.records.atomic import replacing
from qagn.records.entries import Entry
from qagn.records.files import StrPath
from qagn.records.inputs import CHUNK_BYTES, CHUNK_RECORDS
from qagn.records.record import Record

FORMAT, FORMAT_VERSION = "qagn-store", 1


class GraphStore(ColumnFile):
    """A sequence of graphs."""

    def __init__(self, path: StrPath) -> None:
        super().__init__(path)
        if self.attributes.get("format") != FORMAT:
            raise StoreError(f"{self.name}: this HDF5 file is not a graph store from `qagn build`")
        if (version := self.attributes["format_version"]) > FORMAT_VERSION:
            raise StoreError(
                f"{self.name}: the store has format version {version}, and this qagn reads up to "
                f"{FORMAT_VERSION}; upgrade qagn"
            )
        self.encoder: str | None = self.attributes.get("encoder")
        self.coreference = bool(self.attributes["coreference"])

    def __getitem__(self, index: int) -> Graph:
        index = range(len(self))[operator.index(index)]
        return Graph(self.read(index, index + 1, GRAPH_COLUMNS), self.entries(index, index + 1)[0].decode())

    def __iter__(self) -> Iterator[Graph]:
        return map(self.__getitem__, range(len(self)))

    def entries(self, start: int, stop: int) -> list[Entry]:
        """The records as they were given. An entry's line is its place in the store, counted from 1."""
        with self._reading() as datasets:
            offsets = datasets["json_offsets"][start : stop + 1]
            text = datasets["json_bytes"][offsets[0] : offsets[-1]].tobytes()
        bounds = (offsets - offsets[0]).tolist()
        return [Entry(text[a:b], start + i + 1, 0, self.name) for i, (a, b) in enumerate(itertools.pairwise(bounds))]

    def columns_of(self, records: Sequence[Record], names: Collection[str]) -> Columns | None:
        """Of records that `entries` gave. None if any now has supports or candidates that its graph lacks."""
        rows = np.array([record.line - 1 for record in records])
        columns = self.read(rows[0], rows[-1] + 1, names)
        columns = columns if len(columns) == len(rows) else columns.take(rows - rows[0])
        built_from = zip(columns.sizes("support").tolist(), columns.candidate_counts().tolist(), strict=True)
        return columns if [(len(r.supports), len(r.names)) for r in records] == list(built_from) else None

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
