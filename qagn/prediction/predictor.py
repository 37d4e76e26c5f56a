"""Answers records with a loaded model."""

import functools
import itertools
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import threadpoolctl
import torch

from qagn.corpus.completion import Completer
from qagn.corpus.facts import read_facts
from qagn.corpus.index import Corpus
from qagn.errors import ConfigError, RecordError
from qagn.graph.builder import Batch, build_batches
from qagn.graph.normalisers import compiled_kernel
from qagn.graph.source import Chunk, batches_of
from qagn.graph.workers import map_on_threads, usable_cpus
from qagn.models.devices import is_out_of_memory, resolve_device
from qagn.models.saving import BUNDLED, locate
from qagn.prediction.engine import Engine
from qagn.prediction.ranking import ranked_rows
from qagn.records.files import StrPath, file_states
from qagn.records.reader import is_full
from qagn.records.record import Record, Refusal, parse_objects
from qagn.records.rows import Row

PRECISIONS = ("auto", "float32", "bfloat16")
_OUT_OF_MEMORY = RecordError("out_of_memory", "the record doesn't fit in this device's memory, even alone")


class _Options(NamedTuple):
    model: str
    device: str
    precision: str
    threads: int | None
    corpus: str | None
    facts: str | None

    def files(self) -> list[StrPath]:
        """All that the answers depend on, besides the records."""
        return [locate(self.model), *filter(None, [self.corpus, self.facts])]


class Predictor:
    """Safe to call from several threads. It pickles as its model's name or path, and is loaded again from that."""

    def __init__(self, options: _Options) -> None:
        if options.precision not in PRECISIONS:
            raise ConfigError(f"{options.precision!r} is no precision; expected {', '.join(PRECISIONS)}")
        if options.threads is not None and options.threads < 1:
            raise ConfigError(f"threads is {options.threads}; expected at least 1")
        if options.facts is not None and options.corpus is None:
            raise ConfigError("facts need a corpus to look for their objects in; name one")
        self._options, self.files = options, options.files()
        self.engine = Engine(locate(options.model), resolve_device(options.device), options.precision)
        manifest, on_card = self.engine.manifest, self.engine.device.type == "cuda"
        generative = manifest.architecture.generative
        facts = () if options.facts is None else read_facts(options.facts)
        corpus = None if options.corpus is None else Corpus(options.corpus)
        self.complete = Completer(corpus, facts, proposing=not generative)
        self.node_budget = self.engine.node_budget(self.threads if on_card else 1)
        self.chunk_scale = 1 / 4 if generative else 1 / 32 if manifest.needs_text else 8 if on_card else 1
        if corpus:  # a record is then far smaller than its work
            self.chunk_scale /= 4

    @classmethod
    def load(
        cls,
        model: StrPath | None = None,
        device: str = "auto",
        *,
        precision: str = "auto",
        threads: int | None = None,
        corpus: StrPath | None = None,
        facts: StrPath | None = None,
    ) -> Self:
        """`model` is a bundled name, a training folder or an exported .pt. `threads` defaults to the usable CPUs.

        With a `corpus`, a record needs only its query, and `facts` say which candidates its relation takes.
        Left out, the model is `default`, or `completion` where there are facts.
        """
        path = locate(model := model or usual_model(facts))
        model = path.name if path == BUNDLED / path.name and model == path.name else os.path.abspath(path)
        files = (None if file is None else os.path.abspath(file) for file in (corpus, facts))
        return cls(_Options(model, device, precision, threads, *files))

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_once, (self._options,)

    @property
    def threads(self) -> int:
        return self._options.threads or usable_cpus()

    def predict(self, records: Iterable[Mapping[str, Any]], *, top_k: int = 5, explain: bool = False) -> Iterator[Row]:
        """A row for each record, in order and lazily. A record that can't be answered gets a row with an `error`."""
        if isinstance(records, Mapping | str | bytes):
            raise TypeError("predict takes an iterable of records; put a single one in a list")
        if top_k < 1:
            raise ConfigError(f"top_k is {top_k}; expected at least 1")

        compiled_kernel()  # a program that calls once is likely to call again

        def answer(chunk: list[Record | Refusal]) -> list[Row]:
            return [row for batch in self.build(chunk) for row in self.answer(batch, top_k=top_k, explain=explain)]

        def answers() -> Iterator[list[Row]]:
            chunks = _growing_chunks(records, self.chunk_scale)
            # A few records are answered on the caller's thread, sooner than others could start.
            yield from map(answer, itertools.islice(chunks, 1))
            yield from map_on_threads(answer, chunks, self.threads, use_one_core)

        return itertools.chain.from_iterable(answers())

    def build(self, entries: Iterable[Record | Refusal]) -> Iterator[Batch]:
        coreference = self.engine.manifest.architecture.coreference
        return build_batches(list(map(self.complete, entries)), coreference=coreference, node_budget=self.node_budget)

    def batches(self, chunk: Chunk) -> Iterator[Batch]:
        return batches_of(
            chunk,
            coreference=self.engine.manifest.architecture.coreference,
            node_budget=self.node_budget,
            encoder=self.engine.encoder_name,
            complete=self.complete,
        )

    def answer(self, batch: Batch, *, top_k: int, explain: bool) -> list[Row]:
        """A batch that runs out of memory is split and tried again."""
        if not len(batch.graphs):
            return [Row.of_refusal(entry) for entry in batch.entries if isinstance(entry, Refusal)]
        try:
            return list(ranked_rows(batch, self.engine.score(batch, explain=explain), top_k=top_k, explain=explain))
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
        # Out here, the traceback no longer holds the failed batch's tensors.
        if len(batch.entries) == 1:
            return [Row.of_refusal(batch.records[0].refuse(_OUT_OF_MEMORY))]
        return [row for half in batch.halves() for row in self.answer(half, top_k=top_k, explain=explain)]


def usual_model(facts: StrPath | None) -> str:
    return "default" if facts is None else "completion"


@functools.cache
def _thread_pools() -> threadpoolctl.ThreadpoolController:
    return threadpoolctl.ThreadpoolController()


def use_one_core() -> None:
    """Keep torch to one core on this thread alone: a batch a core beats splitting each small operation."""
    torch.get_num_threads()  # torch sets a thread up on first use, which would undo the limit
    _thread_pools().select(user_api="openmp").limit(limits=1)


def _load_once(options: _Options) -> Predictor:
    """Spark and multiprocessing unpickle a predictor for every task."""
    return _load_cached(options, repr(file_states(options.files())))


@functools.lru_cache(2)
def _load_cached(options: _Options, _states: str) -> Predictor:
    return Predictor(options)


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
