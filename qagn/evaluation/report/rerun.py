"""Runs the model again for what rows don't hold: the graph, the passages that it read, and any missing evidence."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from qagn.evaluation.report.questions import Question
from qagn.graph.batch import Batch
from qagn.records.progress import Progress
from qagn.records.record import Record
from qagn.records.rows import Answer

if TYPE_CHECKING:  # torch loads only if some question needs the model
    from qagn.prediction.predictor import Predictor

_SLOW_CHUNK_SCALE = 0.1
_MOST_SHARE_DIFFERING = 0.02  # near ties fall either way on another device


@dataclass
class Rerun:
    """The graph model is fast enough for every question. Any other gets the first `most_slow` that need it."""

    load: Callable[[], "Predictor"]
    model: str
    named: bool  # the user gave a model or a corpus. If not, only the graph model runs
    has_corpus: bool
    most_slow: int
    progress: Progress = field(default_factory=Progress)
    _slow: int = 0  # questions that needed a slow model
    _run: int = 0
    _differing: int = 0

    def __call__(self, questions: Sequence[Question]) -> list[Answer | None]:
        chosen = [question for question in questions if self._adds_to(question) and self._can_afford(question)]
        answers: dict[int, Answer] = {}
        if chosen:
            from qagn.systems.system import Options

            options = Options(top_k=1, explain=True, guess=True, draw=True)
            outcomes = self._predictor.answer(Batch([question.record for question in chosen]), options)
            for question, again in zip(chosen, outcomes, strict=True):
                if isinstance(again, Answer):
                    answers[question.index] = again
                    self._run += 1
                    self._differing += not question.is_reproduced_by(again)
            self.progress.advance(self._run)
        return [answers.get(question.index) for question in questions]

    @property
    def foreign(self) -> bool:
        """Whether the predictions show themselves to be another model's."""
        return self._differing > _MOST_SHARE_DIFFERING * self._run

    @property
    def warnings(self) -> list[str]:
        warnings = []
        if self.foreign:
            warnings.append(
                f"{self.model} did not make these predictions: it gives another answer or probability on "
                f"{self._differing:,} of {self._run:,} questions. The attention shown is its own; for theirs, "
                "give the --model, --corpus and --facts that made them"
            )
        if self._slow > self.most_slow:
            warnings.append(
                f"reading is slow, so {self.model} was run again on {self.most_slow:,} of {self._slow:,} questions, "
                "mistakes first. The others show what their rows hold; raise --rerun for more"
            )
        return warnings

    @functools.cached_property
    def _predictor(self) -> "Predictor":
        return self.load()

    def _adds_to(self, question: Question) -> bool:
        record, row = question.record, question.row
        if not isinstance(record, Record) or row.failed or row.retrieved:
            return False
        if not record.supports:
            return self.has_corpus
        return bool(record.names) or (self.named and question.evidence is None and row.get("answer") is not None)

    def _can_afford(self, question: Question) -> bool:
        has_candidates = isinstance(question.record, Record) and question.record.names
        if has_candidates and self._predictor.system.model.chunk_scale > _SLOW_CHUNK_SCALE:
            return True
        self._slow += 1
        return self._slow <= self.most_slow
