"""`qagn build`: writes closed shards, which survive a kill, then merges them and renames the result."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from qagn.errors import InputError, OutputError
from qagn.graph.batch import Batch
from qagn.graph.builder import Encoder, with_graphs
from qagn.graph.column_writer import ColumnWriter
from qagn.graph.columns import Columns, offsets_of
from qagn.graph.edges import MOST_NODES_WITH_EDGES, edge_columns
from qagn.graph.source import Chunk, Runner, open_chunks
from qagn.graph.store import FORMAT, FORMAT_VERSION, GraphStore
from qagn.graph.workers import map_on_threads
from qagn.records.atomic import check_output, is_stream, writing
from qagn.records.files import StrPath, display_name, require_readable
from qagn.records.progress import Progress
from qagn.records.record import Record, Refusal
from qagn.records.workspace import Workspace, job_identity

SHARD_SECONDS = 3.0  # the most work that a kill loses
_MERGED_NODES = 2 * MOST_NODES_WITH_EDGES  # at a time, which bounds the edges in memory


class Built(msgspec.Struct):
    read: int = 0
    stored: int = 0
    shards: int = 0
    refused: dict[str, int] = {}  # by code


class Part(NamedTuple):
    graphs: list[Columns]
    refusals: list[Refusal]


@dataclass(frozen=True)
class ChunkBuilder:
    encoder: Encoder | None

    def __call__(self, chunk: Chunk) -> Part:
        part, entries = Part([], []), chunk.entries
        texts = iter(entries)
        parsed = Batch([entry.parse() for entry in entries])
        for batch in with_graphs(parsed, encoder=self.encoder, node_budget=_MERGED_NODES):
            stored = [
                text.as_json() for entry, text in zip(batch.entries, texts, strict=False) if isinstance(entry, Record)
            ]
            columns = batch.columns.arrays | edge_columns(batch.columns)
            columns["json_bytes"] = np.frombuffer(b"".join(stored), np.uint8)
            columns["json_offsets"] = offsets_of(np.array(list(map(len, stored)), int))
            part.graphs.append(Columns(columns))
            part.refusals.extend(batch.refusals)
        return part


def build_store(
    inputs: Sequence[StrPath],
    output: StrPath,
    *,
    encoder: Encoder | None = None,
    threads: int = 1,
    cluster: Runner | None = None,
    progress: Progress | None = None,
) -> Built:
    progress = progress or Progress()
    require_readable(inputs)
    check_output(output, inputs)
    if is_stream(output):
        raise OutputError(f"{display_name(output)}: HDF5 can't be written to a pipe or a device; name a file")
    attributes = {"format": FORMAT, "format_version": FORMAT_VERSION, "builder_version": 1, "coreference": True}
    attributes |= {"encoder": encoder.name} if encoder else {}

    with Workspace(output, job_identity([*inputs], attributes), Built) as workspace, writing(output):

        def shard(number: int) -> Path:
            return workspace.file(f"{number}.h5")

        if workspace.state and not all(shard(number).exists() for number in range(workspace.state.shards)):
            workspace.start_afresh()
        built = workspace.state or Built()
        workspace.announce(progress, f"{built.read:,} records")
        work, chunks = ChunkBuilder(encoder), open_chunks(inputs, built.read)
        parts = cluster(inputs, built.read, 1 / 4) if cluster else map_on_threads(work, chunks, threads)

        while (part := next(parts, None)) is not None:
            with ColumnWriter(shard(built.shards), attributes) as store:
                deadline = time.monotonic() + SHARD_SECONDS
                while part is not None:
                    _append(store, part, built, progress)
                    part = next(parts, None) if time.monotonic() < deadline else None
            with shard(built.shards).open("rb+") as file:
                os.fsync(file.fileno())
            built.shards += 1
            workspace.save(built)

        if not built.stored:
            workspace.clear()
            raise InputError(f"{', '.join(map(display_name, inputs))}: no records to store")
        if built.shards > 1:
            with ColumnWriter(workspace.file("merged.h5"), attributes) as merged:
                for number in range(built.shards):
                    with GraphStore(shard(number)) as source:
                        for start, stop in source.runs(_MERGED_NODES):
                            merged.append(source.read(start, stop))
        workspace.finish(workspace.file("merged.h5") if built.shards > 1 else shard(0))
    return built


def _append(store: ColumnWriter, part: Part, built: Built, progress: Progress) -> None:
    for graphs in part.graphs:
        store.append(graphs)
    for refusal in part.refusals:
        progress.refused(refusal)
    stored = sum(map(len, part.graphs))
    built.read += stored + len(part.refusals)
    built.stored += stored
    built.refused = Counter(built.refused) + Counter(refusal.code for refusal in part.refusals)
    progress.advance(built.read)
