"""Gathers supports and candidates by following links from the subject's document (Welbl et al. 2018)."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Set
from typing import NamedTuple

from qagn import _core
from qagn.corpus.index import Corpus, Document

HOPS = 2
_CACHED_DOCUMENTS = 100_000


class KnownObjects:
    """The objects that each relation is known to take, numbered so that names which fold alike share a number."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        pairs = list(pairs)
        self.names = list(dict.fromkeys(name for _, name in pairs))
        self._finder = _core.NameFinder(self.names)
        self.numbers = {name: self._finder.first_alike(index) for index, name in enumerate(self.names)}
        self.of_relation: dict[str, set[int]] = defaultdict(set)
        for relation, name in pairs:
            self.of_relation[relation].add(self.numbers[name])

    def spans_of(self, number: int, text: str) -> list[tuple[int, int]]:
        return [(start, end) for name, start, end in self._finder.find(text) if name == number]

    def mentioned_in(self, text: str) -> frozenset[int]:
        return frozenset([name for name, _, _ in self._finder.find(text)])


class Gathered(NamedTuple):
    supports: list[Document]  # the subject's first
    candidates: list[int]  # nearest first


class Gatherer:
    def __init__(self, corpus: Corpus, mentioned_in: Callable[[str], frozenset[int]]) -> None:
        self._mentioned_in = mentioned_in

        @functools.lru_cache(_CACHED_DOCUMENTS)
        def visit(number: int) -> tuple[Document, frozenset[int]]:
            document = corpus.document(number)
            return document, mentioned_in(document.text)

        self._visit = visit

    def neighbours(self, home: Document, most_supports: int) -> list[Document]:
        """The subject's document and the first that it links to, for when no object is known to look for."""
        return [home, *(self._visit(number)[0] for number in home.links[: most_supports - 1])]

    def gather(self, home: Document, wanted: Set[int], *, most_supports: int, links_followed: int) -> Gathered:
        """Breadth first. A document is kept if it is the first to mention a wanted object, or leads to one that is."""
        candidates = sorted(self._mentioned_in(home.text) & wanted)
        met, seen = set(candidates), {home.number}
        supports = {home.number: home}
        frontier = [home]
        for hop in range(HOPS):
            sources, frontier = frontier, []
            for source in sources:
                for number in source.links[: links_followed if hop else None]:
                    if number in seen:
                        continue
                    seen.add(number)
                    document, mentioned = self._visit(number)
                    frontier.append(document)
                    if new := (mentioned & wanted) - met:
                        if len(supports) + 1 + (source.number not in supports) > most_supports:
                            return Gathered(list(supports.values()), candidates)
                        supports |= {source.number: source, number: document}
                        candidates += sorted(new)
                        met |= new
        return Gathered(list(supports.values()), candidates)
