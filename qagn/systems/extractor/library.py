"""Fills the shelves: from a record's own supports, or else from the corpus, by search and by name."""

from collections.abc import Sequence

from qagn.corpus.index import Corpus
from qagn.records.record import Record
from qagn.systems.extractor.shelf import Hits, Shelf, own_shelf
from qagn.systems.retriever.loading import ready_retriever
from qagn.systems.system import Runtime

_HITS = 6


class Library:
    def __init__(self, runtime: Runtime) -> None:
        self._corpus, self._retriever = runtime.corpus, ready_retriever(runtime)

    def shelves(self, records: Sequence[Record]) -> list[Shelf]:
        """An English question is searched for at once, since the passages found show where its names are."""
        shelves = [Shelf([], self._corpus) if self._corpus and not r.supports else own_shelf(r) for r in records]
        first = [(r.query, shelf) for r, shelf in zip(records, shelves, strict=True) if r.is_english and shelf.corpus]
        self.search([question for question, _ in first], [shelf for _, shelf in first])
        return shelves

    def search(self, questions: Sequence[str], shelves: Sequence[Shelf]) -> list[Hits]:
        asked = list(zip(questions, shelves, strict=True))
        for question, shelf in asked:
            if shelf.corpus is None and len(shelf.passages) <= 2:  # both will be read
                shelf.hits[question] = [(number, 1.0) for number in shelf.numbers]
        due = [(question, shelf) for question, shelf in asked if question not in shelf.hits]
        corpora: list[Corpus] = [shelf.corpus or shelf.own_index for _, shelf in due]
        found = self._retriever.search([question for question, _ in due], corpora, _HITS)
        for (question, shelf), hits in zip(due, found, strict=True):
            shelf.hits[question] = [(shelf.add(hit.number), hit.score) for hit in hits]
        return [shelf.hits[question] for question, shelf in asked]
