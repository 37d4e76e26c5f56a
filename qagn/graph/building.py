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
from qagn.graph.builder import Encoder
from qagn.graph.edges import MOST_NODES_WITH_EDGES, edge_columns
from qagn.graph.graphs import Graphs, offsets_of
from qagn.graph.source import Chunk, Runner, TextChunk, batches_of, open_chunks
from qagn.graph.store import GraphStore
from qagn.graph.store_writer import StoreWriter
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
    graphs: list[Graphs]
    refusals: list[Refusal]


@dataclass(frozen=True)
class ChunkBuilder:
    encoder: Encoder | None
    coreference: bool

    def __call__(self, chunk: Chunk) -> Part:
        part, entries = Part([], []), chunk.entries
        texts = iter(entries)
        for batch in batches_of(TextChunk(entries), coreference=self.coreference, node_budget=_MERGED_NODES):
            stored = [
                text.as_json() for entry, text in zip(batch.entries, texts, strict=False) if isinstance(entry, Record)
            ]
            columns = batch.encoded(self.encoder).graphs.columns | edge_columns(batch.graphs)
            columns["json_bytes"] = np.frombuffer(b"".join(stored), np.uint8)
            columns["json_offsets"] = offsets_of(np.array(list(map(len, stored)), int))
            part.graphs.append(Graphs(columns))
            part.refusals.extend(entry for entry in batch.entries if isinstance(entry, Refusal))
        return part


def build_store(
    inputs: Sequence[StrPath],
    output: StrPath,
    *,
    encoder: Encoder | None = None,
    coreference: bool = True,
    threads: int = 1,
    cluster: Runner | None = None,
    progress: Progress | None = None,
) -> Built:
    progress = progress or Progress()
    require_readable(inputs)
    check_output(output, inputs)
    if is_stream(output):
        raise OutputError(f"{display_name(output)}: HDF5 can't be written to a pipe or a device; name a file")
    settings = {"coreference": coreference, "encoder": encoder.name if encoder else None}

    with Workspace(output, job_identity([*inputs], settings), Built) as workspace, writing(output):

        def shard(number: int) -> Path:
            return workspace.file(f"{number}.h5")

        def writer(path: Path) -> StoreWriter:
            return StoreWriter(path, coreference=coreference, encoder=encoder.name if encoder else None)

        if workspace.state and not all(shard(number).exists() for number in range(workspace.state.shards)):
            workspace.start_afresh()
        built = workspace.state or Built()
        workspace.announce(progress, f"{built.read:,} records")
        work, chunks = ChunkBuilder(encoder, coreference), open_chunks(inputs, built.read)
        parts = cluster(inputs, built.read, 1 / 4) if cluster else map_on_threads(work, chunks, threads)

        while (part := next(parts, None)) is not None:
            with writer(shard(built.shards)) as store:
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
            with writer(workspace.file("merged.h5")) as merged:
                for number in range(built.shards):
                    with GraphStore(shard(number)) as source:
                        for start, stop in source.runs(_MERGED_NODES):
                            merged.append(source.read(start, stop))
        workspace.finish(workspace.file("merged.h5") if built.shards > 1 else shard(0))
    return built


def _append(store: StoreWriter, part: Part, built: Built, progress: Progress) -> None:
    for graphs in part.graphs:
        store.append(graphs)
    for refusal in part.refusals:
        progress.refused(refusal)
    stored = sum(map(len, part.graphs))
    built.read += stored + len(part.refusals)
    built.stored += stored
    built.refused = Counter(built.refused) + Counter(refusal.code for refusal in part.refusals)
    progress.advance(built.read)
