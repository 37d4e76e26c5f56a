"""The system that a predictor runs: each record goes to the user's model, with what it lacks, or to the extractor."""

import itertools
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

from qagn.corpus.completion import Completer, Search
from qagn.corpus.facts import relation_key
from qagn.corpus.index import Corpus
from qagn.graph.batch import Batch
from qagn.records.record import Record, Refusal
from qagn.records.rows import Answer
from qagn.systems.retriever.loading import ready_retriever
from qagn.systems.saving import load_folder, locate
from qagn.systems.system import Options, Runtime, System

EXTRACTOR = "extractor"
_SURE = 0.75  # no guess replaces what the extractor reads with this probability


class Pipeline(System):
    def __init__(self, model: System) -> None:
        self.model = model
        self._extractor: System | None = None
        self._loading = threading.Lock()

    def ready(self, runtime: Runtime) -> None:
        self.model.ready(runtime)
        self.precision, self.gives_passages = self.model.precision, self.model.gives_passages
        self.chunk_scale, self._runtime = self.model.chunk_scale, runtime
        self._known_relations = {fact.relation for fact in runtime.facts}
        self._complete: Callable[[list[Record]], Sequence[Record | Refusal]] = list
        if not self.model.searches_corpus:
            search = None if runtime.corpus is None else _search_in(runtime.corpus, runtime)
            self._complete = Completer(runtime.corpus, runtime.facts, search=search)
            if search:  # a record is then far smaller than its work
                self.chunk_scale = min(self.chunk_scale, 1 / 16)

    def answer(self, batch: Batch, options: Options) -> list[Answer | Refusal]:
        # Records with candidates are a GPU's fastest case, and each pass over them here holds the GIL.
        is_open = [not record.names and self._can_extract(record) for record in batch.records]
        answers = self._ask_model(batch, [not flag for flag in is_open], options)
        if any(is_open):
            extracted = iter(self._ask_extractor(list(itertools.compress(batch.records, is_open)), options))
            chosen = iter(answers)
            answers = [next(extracted if flag else chosen) for flag in is_open]
        for answer, given in zip(answers, batch.records, strict=True):
            if isinstance(answer, Answer) and answer.passages is None:
                self._withhold(answer, given, options)
        return answers

    def _can_extract(self, record: Record) -> bool:
        """Of a record with no candidates: whether the model needs some, and there is text to read."""
        has_text = bool(record.supports) or self._runtime.corpus is not None
        return self.model.needs_candidates and not self.model.searches_corpus and has_text

    def _ask_model(self, batch: Batch, asked: list[bool], options: Options) -> list[Answer | Refusal]:
        completed = replace(batch, entries=self._complete(list(itertools.compress(batch.records, asked))))
        usable = completed.without_refusals()
        answers = completed.in_place(self.model.answer(usable, options) if usable.records else [])
        for answer, read in zip(answers, completed.entries, strict=True):
            if isinstance(answer, Answer) and isinstance(read, Record) and answer.passages is None:
                answer.record = answer.record or read
        return answers

    def _ask_extractor(self, records: list[Record], options: Options) -> list[Answer | Refusal]:
        """Where the text is silent or unclear, the model may guess better, among the objects that the facts know."""
        answers = list(self._ready_extractor().answer(Batch(records), options))
        if not options.guess:
            return answers
        doubtful = [
            isinstance(answer, Answer)
            and (answer.basis == "guessed" or (answer.basis != "none" and answer.probability < _SURE))
            and relation_key(record.relation) in self._known_relations
            for answer, record in zip(answers, records, strict=True)
        ]
        guesses = self._ask_model(Batch(records), doubtful, options)
        for place, guess in zip(itertools.compress(range(len(records)), doubtful), guesses, strict=True):
            if isinstance(guess, Answer) and isinstance(read := answers[place], Answer) and _outweighs(guess, read):
                guess.basis, answers[place] = "guessed", guess
        return answers

    def _ready_extractor(self) -> System:
        """Loaded at first need, so that records with candidates need no download and wait for none."""
        with self._loading:
            if self._extractor is None:
                extractor = load_folder(locate(EXTRACTOR))
                extractor.ready(self._runtime)
                extractor.adviser = self.model.adviser
                self._extractor = extractor
        return self._extractor

    def _withhold(self, answer: Answer, given: Record, options: Options) -> None:
        is_unwanted = answer.basis == "guessed" and not self._may_guess(given, options)
        is_doubtful = options.min_probability and answer.probability < options.min_probability
        if is_unwanted or is_doubtful or not answer.ranking:
            answer.basis, answer.evidence = "none", [] if options.explain else None

    def _may_guess(self, given: Record, options: Options) -> bool:
        """A record that brings candidates has said that one is right, so it gets a guess by default."""
        return bool(given.names) or not self.model.tells_silence if options.guess is None else options.guess


def _outweighs(guess: Answer, read: Answer) -> bool:
    """A guess is among known objects alone, so it says nothing against an answer that wasn't one of its candidates."""
    if read.basis == "guessed":
        return True
    answer = read.ranking[0].candidate
    rejected = guess.record is not None and answer in guess.record.names and answer != guess.ranking[0].candidate
    return rejected and guess.probability > read.probability


def _search_in(corpus: Corpus, runtime: Runtime) -> Search:
    retriever = ready_retriever(runtime)

    def search(questions: list[str], top_k: int) -> list[list[int]]:
        found = retriever.search(questions, [corpus] * len(questions), top_k)
        return [[hit.number for hit in hits] for hits in found]

    return search
