"""A corpus as an encyclopedia: a page for each title, and a link wherever a page mentions a title."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import cachetools

from qagn import _core
from qagn.corpus.index import Corpus
from qagn.corpus.indexing import plain_title

_Function = TypeVar("_Function", bound=Callable[..., Any])
_CACHE_BYTES, _BYTES_OF_AN_OBJECT = 1 << 26, 64
_SHORTEST_DEFINITION = 100  # characters
_WORD = re.compile(r"\w+")
_NAME_BEFORE = re.compile(r"(?<![.!?] )\b[A-Z]\w+ $")
_TOO_COMMON = frozenset(
    _WORD.findall(
        "the this that with from and was were are has had have for its his her she they not also one two first who "
        "which after during known born located based named called used former part name number time year new"
    )
)


class Page(NamedTuple):
    """A run of passages with one document and title."""

    number: int  # of its first passage
    document: str
    title: str
    text: str
    hyperlinks: tuple[str, ...]


class Linked(NamedTuple):
    page: Page
    links: list[int]  # the numbers of pages, in text order
    anchors: list[int]  # where in the text each link starts


class _Namesakes(NamedTuple):
    """The pages whose title, less its qualifier, is one name."""

    pages: int
    unqualified: int | None
    by_word: dict[str, list[tuple[int, frozenset[str]]]]  # each page and its qualifier's words, under the rarest
    ends_in_capital: bool


def cached(function: _Function, objects_in: Callable[[Any], float]) -> _Function:
    """Keeps the latest results, up to a limit on their size. Safe to share between threads."""
    cache: Any = cachetools.LRUCache(_CACHE_BYTES, lambda result: _BYTES_OF_AN_OBJECT * (8 + objects_in(result)))
    return cachetools.cached(cache, key=lambda number: number, lock=threading.Lock())(function)  # type: ignore


class Pages:
    """Safe to share between threads."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._namesakes = cached(self._find_namesakes, lambda namesakes: 6 * namesakes.pages)
        self.links_of = cached(lambda number: self.linked(number).links, len)

    def page(self, number: int) -> Page:
        run = [self.corpus.passage(number)]
        while number + len(run) < len(self.corpus):
            following = self.corpus.passage(number + len(run))
            if (following.document, following.title) != (run[0].document, run[0].title):
                break
            run.append(following)
        hyperlinks = tuple(link for passage in run for link in passage.links)
        return Page(number, run[0].document, run[0].title, " ".join(passage.text for passage in run), hyperlinks)

    def find(self, title: str) -> int | None:
        """The page with this title, in any case or spacing, or else the only one that it names less a qualifier."""
        key, titles = _core.name_hash(title), self._titles(self.corpus.titled(title))
        if found := [number for number, spelled in titles.items() if _core.name_hash(spelled) == key]:
            return next((number for number in found if titles[number] == title), found[0])
        return next(iter(titles)) if len(titles) == 1 else None

    def namesakes(self, name: str) -> list[str]:
        """A few of the titles that are this name with a qualifier."""
        return list(self._titles(self.corpus.titled(name)[:100]).values())[:4]

    def linked(self, number: int) -> Linked:
        page = self.page(number)
        links = self._mentioned(page)
        for document in page.hyperlinks:
            if (target := self.corpus.core.first_passage(document)) not in (None, number):
                links.setdefault(target, len(page.text))
        return Linked(page, list(links), list(links.values()))

    def _titles(self, numbers: Iterable[int]) -> dict[int, str]:
        """Of the pages that these passages, which are in order, belong to."""
        titles, before = {}, None
        for number in numbers:
            passage = self.corpus.passage(number)
            if before != (number - 1, passage.document, passage.title):
                titles[number] = passage.title
            before = (number, passage.document, passage.title)
        return titles

    def _find_namesakes(self, name: int) -> _Namesakes:
        titles = {number: plain_title(title) for number, title in self._titles(self.corpus.core.titled(name)).items()}
        titles = {
            number: (plain, qualifier)
            for number, (plain, qualifier) in titles.items()
            if len(plain) > 2 and plain.lower() not in _TOO_COMMON and not plain.isdigit()
            if not qualifier or self.corpus.core.name(plain) == name
        }
        by_word: dict[str, list[tuple[int, frozenset[str]]]] = defaultdict(list)
        for number, (_, qualifier) in titles.items():
            if words := _WORD.findall(qualifier.lower()):
                rarest = min(words, key=lambda word: len(by_word.get(word, ())))
                by_word[rarest].append((number, frozenset(words)))
        unqualified = next((number for number, (_, qualifier) in titles.items() if not qualifier), None)
        plain = next((plain for plain, _ in titles.values()), "")
        return _Namesakes(len(titles), unqualified, by_word, " " in plain and plain.rpartition(" ")[2][:1].isupper())

    def _mentioned(self, page: Page) -> dict[int, int]:
        """Each page that the text mentions, and where it first does, in text order."""
        text = page.text
        mentions: list[tuple[_Namesakes, int, int]] = []
        for name, start, end in self.corpus.core.title_mentions(text):
            if (not mentions or end > mentions[-1][2]) and (namesakes := self._namesakes(name)).pages:
                if mentions and mentions[-1][1] == start:  # the longest wins
                    mentions.pop()
                mentions.append((namesakes, start, end))

        # As in an encyclopedia, a common noun is a link only where the text defines its topic.
        definition_end = next((end for _, end in _core.sentences(text) if end > _SHORTEST_DEFINITION), len(text))
        links: dict[int, int] = {}
        words: set[str] = set()
        for namesakes, start, end in mentions:
            if text[start].islower():
                if namesakes.ends_in_capital or (start > definition_end and " " not in text[start:end]):
                    continue
            elif _inside_longer_name(text, start, end):
                continue
            if namesakes.by_word:
                words = words or set(_WORD.findall(text.lower()))
            target = _choose(namesakes, words, text[start:end])
            if target is not None and target != page.number:
                links.setdefault(target, start)
        return links


def _inside_longer_name(text: str, start: int, end: int) -> bool:
    if text[end + 1 : end + 2].isupper() and text[end] == " ":
        return True
    after_word = start > 1 and text[start - 2].isalpha() and not text.endswith(("The ", "In "), 0, start)
    return after_word and _NAME_BEFORE.search(text, max(0, start - 20), start) is not None


def _choose(namesakes: _Namesakes, words: set[str], mention: str) -> int | None:
    """The namesake whose qualifier the text holds, or else the one with none, or else the only one."""
    if namesakes.by_word and not mention[0].islower():
        listed = (entry for word in namesakes.by_word.keys() & words for entry in namesakes.by_word[word])
        if held := [number for number, qualifier in listed if qualifier <= words]:
            return min(held)
        if namesakes.pages == 1 and " " in mention:
            return next(iter(namesakes.by_word.values()))[0][0]
    return namesakes.unqualified
