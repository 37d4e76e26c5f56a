"""Gathers supports and candidates by following two hops of links from the subject's page (Welbl et al. 2018)."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from typing import NamedTuple

from qagn import _core
from qagn.corpus.titles import Linked, Page, Pages, cached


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

    def first_in(self, text: str, relation: str) -> str | None:
        """The first of the relation's objects that the text mentions, and the longest of those that start there."""
        wanted = self.of_relation.get(relation, ())
        found = [(start, -end, name) for name, start, end in self._finder.find(text) if name in wanted]
        return self.names[min(found)[2]] if found else None

    def mentioned_in(self, text: str) -> frozenset[int]:
        return frozenset([name for name, _, _ in self._finder.find(text)])


class Gathered(NamedTuple):
    supports: list[Page]  # the subject's first
    candidates: list[int]  # nearest first


class Gatherer:
    def __init__(self, pages: Pages, mentioned_in: Callable[[str], frozenset[int]]) -> None:
        self._pages, self._mentioned_in = pages, mentioned_in
        self._mentioned_on = cached(lambda number: mentioned_in(pages.page(number).text), len)

    def gather(self, home: Linked, wanted: Set[int], *, most_supports: int, links_followed: int) -> Gathered:
        """Breadth first. A page is kept if it is the first to mention a wanted object, or leads to one that is."""
        candidates = sorted(self._mentioned_in(home.page.text) & wanted)
        met, seen, kept = set(candidates), {home.page.number}, dict.fromkeys([home.page.number])

        def steps() -> Iterator[tuple[int, int]]:
            yield from ((home.page.number, number) for number in home.links)
            for source in home.links:
                yield from ((source, number) for number in self._pages.links_of(source)[:links_followed])

        for source, number in steps():
            if number in seen:
                continue
            seen.add(number)
            if new := (self._mentioned_on(number) & wanted) - met:
                if len(kept) + 1 + (source not in kept) > most_supports:
                    break
                kept |= dict.fromkeys([source, number])
                candidates += sorted(new)
                met |= new
        return Gathered([home.page, *map(self._pages.page, list(kept)[1:])], candidates)
