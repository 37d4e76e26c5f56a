"""The system that a predictor runs: it gives a record what it lacks, and then calls the user's model."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from qagn.corpus.completion import Completer, Search
from qagn.corpus.index import Corpus
from qagn.graph.batch import Batch
from qagn.records.record import Record, Refusal
from qagn.records.rows import Answer
from qagn.systems.retriever.loading import ready_retriever
from qagn.systems.system import Options, Runtime, System


class Pipeline(System):
    def __init__(self, model: System) -> None:
        self.model = model

    def ready(self, runtime: Runtime) -> None:
        self.model.ready(runtime)
        self.precision, self.gives_passages = self.model.precision, self.model.gives_passages
        self.chunk_scale = self.model.chunk_scale
        self._complete: Callable[[list[Record]], Sequence[Record | Refusal]] = list
        if not self.model.searches_corpus:
            search = None if runtime.corpus is None else _search_in(runtime.corpus, runtime)
            self._complete = Completer(
                runtime.corpus, runtime.facts, proposing=self.model.needs_candidates, search=search
            )
            if search:  # a record is then far smaller than its work
                self.chunk_scale /= 4

    def answer(self, batch: Batch, options: Options) -> list[Answer | Refusal]:
        completed = replace(batch, entries=self._complete(batch.records))
        usable = replace(completed, entries=completed.records)
        answers = completed.in_place(self.model.answer(usable, options) if usable.records else [])
        for answer, given, read in zip(answers, batch.records, completed.entries, strict=True):
            if isinstance(answer, Answer) and isinstance(read, Record) and answer.passages is None:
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


def _search_in(corpus: Corpus, runtime: Runtime) -> Search:
    retriever = ready_retriever(runtime)

    def search(questions: list[str], top_k: int) -> list[list[int]]:
        found = retriever.search(questions, [corpus] * len(questions), top_k)
        return [[hit.number for hit in hits] for hits in found]

    return search
