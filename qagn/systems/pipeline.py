"""The system that a predictor runs: it gives a record what it lacks, and then calls the user's model."""

from dataclasses import replace

from qagn.corpus.completion import Completer
from qagn.graph.batch import Batch
from qagn.records.record import Record, Refusal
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
        completed = replace(batch, entries=list(map(self._complete, batch.records)))
        answers = completed.in_place(self.model.answer(completed, options) if completed.records else [])
        for answer, given, read in zip(answers, batch.records, completed.entries, strict=True):
            if isinstance(answer, Answer) and isinstance(read, Record):
                answer.record = answer.record or read
                self._withhold(answer, given, options)
        return answers

    def _withhold(self, answer: Answer, given: Record, options: Options) -> None:
        """A record that brings candidates has said that one is right, so it gets a guess by default."""
        guess = bool(given.names) or not self.model.tells_silence if options.guess is None else options.guess
        if (
            (answer.basis == "guessed" and not guess)
            or not answer.ranking
            or answer.probability < options.min_probability
        ):
            answer.basis, answer.evidence = "none", [] if options.explain else None
