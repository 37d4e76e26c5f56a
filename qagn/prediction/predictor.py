"""Answers records with a loaded model."""

import functools
import itertools
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from qagn.corpus.documents import corpus_files
from qagn.corpus.facts import read_facts
from qagn.corpus.index import Corpus
from qagn.errors import ConfigError, ModelError
from qagn.graph.batch import Batch
from qagn.graph.workers import map_on_threads, usable_cpus
from qagn.layers.cores import use_one_core, using_cores
from qagn.layers.devices import is_out_of_memory, resolve_device, working_on
from qagn.prediction.gpu import gpu_for
from qagn.prediction.splitting import answer_in_parts
from qagn.records.files import STDIN, StrPath, display_name, file_states
from qagn.records.frames import records_of
from qagn.records.inputs import is_full
from qagn.records.record import Record, Refusal, parse_objects
from qagn.records.row_table import Rows
from qagn.records.rows import Answer, Row
from qagn.systems.catalogue import load_plugin
from qagn.systems.export import load_export
from qagn.systems.pipeline import Pipeline
from qagn.systems.saving import BUNDLED, load_folder, locate
from qagn.systems.system import Options, Runtime

PRECISIONS = ("auto", "float32", "bfloat16")
GPU_CHUNK_SCALE = 8  # larger batches spread the cost of starting each kernel


class _Loading(NamedTuple):
    model: str
    device: str
    precision: str
    threads: int | None
    corpus: str | Corpus | None  # a Corpus holds documents that have no path
    facts: str | None
    plugin: str | None

    def files(self) -> list[StrPath]:
        """All that the answers depend on, besides the records."""
        documents: Sequence[StrPath] = corpus_files(self.corpus) if isinstance(self.corpus, str) else ()
        return [locate(self.model), *documents, *filter(None, [self.facts, self.plugin])]


class Predictor:
    """Safe to call from several threads. It pickles as its model's name or path, and is loaded again from that."""

    def __init__(self, loading: _Loading) -> None:
        if loading.precision not in PRECISIONS:
            raise ConfigError(f"{loading.precision!r} is no precision; expected {', '.join(PRECISIONS)}")
        if loading.threads is not None and loading.threads < 1:
            raise ConfigError(f"threads is {loading.threads}; expected at least 1")
        if loading.facts is not None and loading.corpus is None:
            raise ConfigError("facts need a corpus to look for their objects in; name one")
        path = locate(loading.model)
        if not path.is_dir() and loading.precision == "bfloat16":
            raise ModelError(f"{display_name(path)}: an export runs in float32; for bfloat16, name its training folder")
        self._loading, self.files, self.device = loading, loading.files(), resolve_device(loading.device)
        if loading.plugin is not None:
            load_plugin(loading.plugin)
        self.system = Pipeline(load_folder(path) if path.is_dir() else load_export(path))
        self.corpus = Corpus(loading.corpus) if isinstance(loading.corpus, str) else loading.corpus
        runtime = Runtime(
            device=self.device,
            precision=loading.precision if path.is_dir() else "float32",
            threads=self.threads,
            facts=() if loading.facts is None else read_facts(loading.facts),
            corpus=self.corpus,
        )
        with working_on(self.device, "while the model was loading"):
            self.system.ready(runtime)
            self._gpu = gpu_for(self.device) if self.device.type == "cuda" else None
        self.chunk_scale = self.system.chunk_scale * (GPU_CHUNK_SCALE if self._gpu else 1)

    @classmethod
    def load(
        cls,
        model: StrPath | None = None,
        device: str = "auto",
        *,
        precision: str = "auto",
        threads: int | None = None,
        corpus: Any = None,
        facts: StrPath | None = None,
        plugin: StrPath | None = None,
    ) -> Self:
        """`model` is a bundled name, a training folder or an exported .pt. `threads` defaults to the usable CPUs.

        With a `corpus` (a path, a list or a DataFrame), a record needs only its query, and `facts` say which
        candidates its relation takes.
        Left out, the model is `default`. A `plugin` is a Python file that defines the model's system.
        """
        path = locate(model := model or "default")
        model = path.name if path == BUNDLED / path.name and model == path.name else os.path.abspath(path)
        files = (None if file is None else os.path.abspath(file) for file in (facts, plugin))
        if isinstance(corpus, str | os.PathLike):
            corpus = STDIN if corpus == STDIN else os.path.abspath(corpus)
        elif corpus is not None:
            corpus = Corpus(corpus)
        return cls(_Loading(model, device, precision, threads, corpus, *files))

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_once, (self._loading,)

    @property
    def threads(self) -> int:
        return self._loading.threads or usable_cpus()

    @property
    def takes_packed_texts(self) -> bool:
        """Whether only the C++ core reads a record's texts. A plugin's own code may, and gets tuples."""
        return not self.system.model.needs_text and type(self.system.model).__module__.startswith("qagn.")

    def predict(
        self,
        records: Iterable[Mapping[str, Any]] | Any,
        *,
        top_k: int = 5,
        explain: bool = False,
        guess: bool | None = None,
        min_probability: float = 0.0,
    ) -> Rows:
        """A row for each record, in order and lazily. A record that can't be answered gets a row with an `error`.

        The records may also be a pandas or Polars frame, an Arrow table, or a Hugging Face dataset or batch.
        """
        source, records = records, records_of(records)
        if top_k < 1:
            raise ConfigError(f"top_k is {top_k}; expected at least 1")
        if not 0 <= min_probability <= 1:
            raise ConfigError(f"min_probability is {min_probability}; expected a number from 0 to 1")

        def rows(chunk: list[Record | Refusal]) -> list[Row]:
            outcomes = self.answer(Batch(chunk), Options(top_k, explain, guess, min_probability))
            return [Row.of(entry.id, outcome) for entry, outcome in zip(chunk, outcomes, strict=True)]

        def chunks_of_rows() -> Iterator[list[Row]]:
            chunks = _growing_chunks(records, self.chunk_scale)
            # A few records are answered on the caller's thread, sooner than others could start.
            for first in itertools.islice(chunks, 1):
                with using_cores(self._loading.threads):
                    answered = rows(first)
                yield answered
            yield from map_on_threads(rows, chunks, self.threads, use_one_core)

        return Rows(itertools.chain.from_iterable(chunks_of_rows()), source, passages=self.system.gives_passages)

    def answer(self, batch: Batch, options: Options) -> list[Answer | Refusal]:
        """One for each of the batch's entries. A batch that runs out of memory is split and tried again."""
        if not batch.records:
            return batch.in_place([])
        attempt = functools.partial(self._attempt, options)
        return self._gpu.answer(attempt, batch) if self._gpu else answer_in_parts(attempt, batch)

    def _attempt(self, options: Options, batch: Batch) -> list[Answer | Refusal] | None:
        """None if memory ran out. Unlike a traceback, that holds none of the batch's tensors."""
        try:
            return batch.in_place(self.system.answer(batch, options))
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            return None


def _load_once(loading: _Loading) -> Predictor:
    """Spark and multiprocessing unpickle a predictor for every task."""
    return _load_cached(loading, repr(file_states(loading.files())))


@functools.lru_cache(2)
def _load_cached(loading: _Loading, _states: str) -> Predictor:
    return Predictor(loading)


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
