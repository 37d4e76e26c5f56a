"""The system that a predictor runs: it gives a record what it lacks, and then calls the user's model."""

from dataclasses import replace

from qagn.corpus.completion import Completer
from qagn.graph.batch import Batch
from qagn.records.record import Refusal
from qagn.records.rows import Answer
from qagn.systems.system import Options, Runtime, System


class Pipeline(System):
    def __init__(self, model: System) -> None:
        self.model = model

    def ready(self, runtime: Runtime) -> None:
        self.model.ready(runtime)
        self._complete = Completer(runtime.corpus, runtime.facts, proposing=self.model.needs_candidates)
        self.precision = self.model.precision
        # With a corpus, a record is far smaller than its work.
        self.chunk_scale = self.model.chunk_scale / (1 if runtime.corpus is None else 4)

    def answer(self, batch: Batch, options: Options) -> list[Answer | Refusal]:
        batch = replace(batch, entries=list(map(self._complete, batch.records)))
        answers = self.model.answer(batch, options) if batch.records else []
        for answer, record in zip(answers, batch.records, strict=True):
            if isinstance(answer, Answer):
                answer.record = answer.record or record
        return batch.in_place(answers)
