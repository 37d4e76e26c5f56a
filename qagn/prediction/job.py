"""`qagn-predict`: files in, one row a record out, resumable."""

import contextlib
import functools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from qagn.errors import ConfigError, InputError, QagnError, import_extra
from qagn.graph.source import Chunk, Runner, batch_of, open_chunks, open_entries
from qagn.graph.workers import map_on_threads
from qagn.layers.cores import use_one_core
from qagn.prediction.outputs import Output, UniqueIds, converter, file_output, stream_output
from qagn.prediction.predictor import Predictor
from qagn.prediction.tally import Tally
from qagn.records.atomic import check_output, is_stream
from qagn.records.files import StrPath, file_states, require_readable
from qagn.records.progress import Progress
from qagn.records.record import Record, Refusal
from qagn.records.rows import Row, encode_rows, kept_name
from qagn.records.workspace import job_identity
from qagn.systems.system import Options


class ErrorBudgetError(QagnError):
    """More records failed than --max-errors allows."""


class Budget(NamedTuple):
    amount: float
    percent: bool

    @classmethod
    def parse(cls, text: str) -> "Budget":
        if not re.fullmatch(r"\d+|\d*\.?\d+%", text):
            raise ConfigError(f"--max-errors {text}: expected a count, such as 10, or a share, such as 0.5%")
        return cls(float(text.removesuffix("%")), text.endswith("%"))

    def allows(self, errors: int, records: float) -> bool:
        return 100 * errors <= self.amount * records + 1e-9 if self.percent else errors <= self.amount


class Answered(NamedTuple):
    rows: bytes
    tally: Tally
    refusals: list[Refusal]


def answer_chunk(predictor: Predictor, options: Options, keep: Sequence[str], chunk: Chunk) -> Answered:
    """All that a worker does."""
    batch = batch_of(chunk, packed=predictor.takes_packed_texts)
    outcomes = predictor.answer(batch, options)
    rows = encode_rows(map(Row.of, [entry.id for entry in batch.entries], outcomes), batch.entries, keep)
    refusals = [replace(outcome, fields={}) for outcome in outcomes if isinstance(outcome, Refusal)]
    return Answered(rows, Tally.of(outcomes), refusals)


@dataclass(kw_only=True)
class Job:
    """`tally` and `resumed` hold what was done, also when `run` raises."""

    inputs: list[StrPath]
    output: StrPath | None = None  # None is standard output
    form: str = "jsonl"  # or "wikihop", "parquet", "csv" or "tsv"
    options: Options = field(default_factory=Options)
    keep: Sequence[str] = ()
    budget: Budget | None = None
    cluster: Runner | None = None
    progress: Progress = field(default_factory=Progress)
    tally: Tally = field(default_factory=Tally)
    resumed: int = 0

    def check(self, other_inputs: list[StrPath]) -> None:
        """All that can be refused before a model is loaded."""
        require_readable(self.inputs)
        if self.output is not None:
            check_output(self.output, [*self.inputs, *other_inputs])
        if self.form == "parquet":
            import_extra("pyarrow.parquet", "parquet")
        if self.form == "wikihop" and self._rereadable:
            ids = UniqueIds()
            for entry in open_entries(self.inputs):
                if isinstance(record := entry.parse(), Record):
                    ids.add(record.id, f"{record.file}:{record.line}")

    def run(self, predictor: Predictor) -> None:
        with self._open_output(predictor) as output:
            self.tally = output.written.tally
            self.resumed = self.tally.records
            if self.cluster:
                results = self.cluster(self.inputs, self.resumed, predictor.chunk_scale)
            else:
                work = functools.partial(answer_chunk, predictor, self.options, self.keep)
                chunks = open_chunks(self.inputs, self.resumed, predictor.chunk_scale)
                results = map_on_threads(work, chunks, predictor.threads, use_one_core)
            self._enforce_budget(finished=False)
            for rows, tally, refusals in results:
                output.write(rows, tally)
                self.tally = output.written.tally
                for refusal in refusals:
                    self.progress.refused(refusal)
                self.progress.advance(self.tally.records)
                self._enforce_budget(finished=False)
            self._enforce_budget(finished=True)

    def _open_output(self, predictor: Predictor) -> contextlib.AbstractContextManager[Output]:
        kept = list(map(kept_name, self.keep))
        convert = converter(self.output, self.form, kept, passages=predictor.system.gives_passages)
        if self.output is None or is_stream(self.output):
            return stream_output(self.output, convert)
        settings = (self.options, self.keep, self.form, predictor.device.type, predictor.system.precision)
        identity = job_identity([*self.inputs, *predictor.files], settings)
        return file_output(self.output, convert, identity, self.progress)

    def _enforce_budget(self, *, finished: bool) -> None:
        failed, records = self.tally.failed, self.tally.records
        if self.budget is None or self.budget.allows(failed, records):
            return
        # A share is of the whole input, whose bad records may all come first.
        if finished or not self.budget.percent or not self.budget.allows(failed, self._total):
            raise ErrorBudgetError(f"stopped: {failed:,} of the first {records:,} records failed, past --max-errors")

    @functools.cached_property
    def _rereadable(self) -> bool:
        return file_states(self.inputs) is not None

    @functools.cached_property
    def _total(self) -> float:
        try:
            return sum(map(len, open_chunks(self.inputs))) if self._rereadable else math.inf
        except InputError:  # the job itself reports it, once it has answered all that comes before
            return math.inf
