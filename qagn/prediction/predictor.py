"""Answers records with a loaded model."""

import functools
import itertools
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import threadpoolctl
import torch

from qagn.errors import ConfigError, RecordError
from qagn.graph.builder import Batch, build_batches
from qagn.graph.normalisers import compiled_kernel
from qagn.graph.workers import map_on_threads, usable_cpus
from qagn.models.devices import is_out_of_memory, resolve_device
from qagn.models.saving import BUNDLED, locate
from qagn.prediction.engine import Engine
from qagn.prediction.ranking import ranked_rows
from qagn.records.reader import StrPath, file_states, is_full
from qagn.records.record import Record, Refusal, parse_objects
from qagn.records.rows import Row

PRECISIONS = ("auto", "float32", "bfloat16")
_OUT_OF_MEMORY = RecordError("out_of_memory", "the record doesn't fit in this device's memory, even alone")


class Predictor:
    """Safe to call from several threads. It pickles as its model's name or path, and is loaded again from that."""

    def __init__(self, model: StrPath, device: str, precision: str, threads: int | None) -> None:
        if precision not in PRECISIONS:
            raise ConfigError(f"{precision!r} is no precision; expected {', '.join(PRECISIONS)}")
        if threads is not None and threads < 1:
            raise ConfigError(f"threads is {threads}; expected at least 1")
        self.path = locate(model).absolute()
        self.engine = Engine(self.path, resolve_device(device), precision)
        self.coreference = self.engine.manifest.architecture.coreference
        self._threads = threads
        on_card = self.engine.device.type == "cuda"
        self.chunk_scale = 1 / 32 if self.engine.manifest.needs_text else 8 if on_card else 1
        self.node_budget = self.engine.node_budget(self.threads if on_card else 1)
        self._arguments = (
            model if self.path.parent == BUNDLED and model == self.path.name else self.path,
            device,
            precision,
            threads,
        )

    @classmethod
    def load(
        cls, model: StrPath = "default", device: str = "auto", *, precision: str = "auto", threads: int | None = None
    ) -> Self:
        """`model` is a bundled name, a training folder or an exported .pt. `threads` defaults to the usable CPUs."""
        return cls(model, device, precision, threads)

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_once, self._arguments

    @property
    def threads(self) -> int:
        return self._threads or usable_cpus()

    def predict(self, records: Iterable[Mapping[str, Any]], *, top_k: int = 5, explain: bool = False) -> Iterator[Row]:
        """A row for each record, in order and lazily. A record that can't be answered gets a row with an `error`."""
        if isinstance(records, Mapping | str | bytes):
            raise TypeError("predict takes an iterable of records; put a single one in a list")
        if top_k < 1:
            raise ConfigError(f"top_k is {top_k}; expected at least 1")

        compiled_kernel()  # a program that calls once is likely to call again

        def answer(chunk: list[Record | Refusal]) -> list[Row]:
            batches = build_batches(chunk, coreference=self.coreference, node_budget=self.node_budget)
            return [row for batch in batches for row in self.answer(batch, top_k=top_k, explain=explain)]

        def answers() -> Iterator[list[Row]]:
            chunks = _growing_chunks(records, self.chunk_scale)
            # A few records are answered on the caller's thread, sooner than others could start.
            yield from map(answer, itertools.islice(chunks, 1))
            yield from map_on_threads(answer, chunks, self.threads, use_one_core)

        return itertools.chain.from_iterable(answers())

    def answer(self, batch: Batch, *, top_k: int, explain: bool) -> list[Row]:
        """A batch that runs out of memory is split and tried again."""
        if not len(batch.graphs):
            return [Row.of_refusal(entry) for entry in batch.entries if isinstance(entry, Refusal)]
        try:
            return list(ranked_rows(batch, self.engine.score(batch), top_k=top_k, explain=explain))
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
        # Out here, the traceback no longer holds the failed batch's tensors.
        if len(batch.entries) == 1:
            return [Row.of_refusal(batch.records[0].refuse(_OUT_OF_MEMORY))]
        return [row for half in batch.halves() for row in self.answer(half, top_k=top_k, explain=explain)]


@functools.cache
def _thread_pools() -> threadpoolctl.ThreadpoolController:
    return threadpoolctl.ThreadpoolController()


def use_one_core() -> None:
    """Keep torch to one core on this thread alone: a batch a core beats splitting each small operation."""
    torch.get_num_threads()  # torch sets a thread up on first use, which would undo the limit
    _thread_pools().select(user_api="openmp").limit(limits=1)


def _load_once(model: StrPath, device: str, precision: str, threads: int | None) -> Predictor:
    """Spark and multiprocessing unpickle a predictor for every task."""
    states = file_states([locate(model)])
    return _load_cached(os.fspath(model), device, precision, threads, repr(states))


@functools.lru_cache(2)
def _load_cached(model: StrPath, device: str, precision: str, threads: int | None, _files: str) -> Predictor:
    return Predictor(model, device, precision, threads)


def _growing_chunks(records: Iterable[Mapping[str, Any]], scale: float) -> Iterator[list[Record | Refusal]]:
    """Small at first, so that the first rows of a slow source don't wait for many more records."""
    chunk: list[Record | Refusal] = []
    size, most = 0, math.inf if isinstance(records, Sequence) else 1
    try:
        for line, fields in enumerate(records, 1):
            chunk.append(record := parse_objects(fields, None, line))
            size += sum(map(len, record.supports)) if isinstance(record, Record) else 0
            if len(chunk) >= most or is_full(len(chunk), size, scale):
                yield chunk
                chunk, size, most = [], 0, 2 * most
    except Exception:
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk
