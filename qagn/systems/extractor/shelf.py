"""The passages at hand for one record, and which of their sentences are worth reading for a hop."""

import functools
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from msgspec.structs import replace

from qagn import _core
from qagn.corpus.documents import Passage
from qagn.corpus.index import Corpus
from qagn.records.record import Record
from qagn.systems.extractor.names import key_of, unqualified
from qagn.systems.extractor.windows import Excerpt
from qagn.systems.extractor.wording import FUNCTION_WORDS, folded, synonyms_of

WINDOW_PIECES = 400  # pieces of words, which are a few more than the model's tokens
# A text of up to the first number of pieces is read whole. Of a longer one, the first window has only the second
# number that are unlike the question.
_SPARING, _SPARING_AMONG_PAGES = (WINDOW_PIECES, 80), (220, 25)
_PIECE = re.compile(rb"[A-Za-z]{1,5}|\d{1,2}|\S")
_STEM, _MOST_OF_A_TITLE, _MOST_MENTIONS, _MOST_OPENINGS = 5, 30, 10, 4
_SUFFIX = re.compile(r" (?:company|corporation|corp|inc|ltd|limited|plc|llc|gmbh|group|team|a? ?f ?c|the \w+)$")
_CONTINUES = re.compile(r"\W*(?:It|Its|He|His|She|Her|They|Their|This|These|The [a-z]+)\b")


class Bearing(IntEnum):
    """How far a passage is about a name."""

    NONE = 0
    MENTIONS_PART = 1  # "Ruiz", for Ana Ruiz
    MENTIONS = 2
    LIKE_TITLE = 3  # "Ana Maria Ruiz"
    TITLE = 4
    QUALIFIED_TITLE = 5  # "Salt (2010 film)", and none of its namesakes


class _Sentence(NamedTuple):
    """They sort into the order of reading."""

    is_filler: bool
    unlikeness: float
    rank: int  # of its passage
    start: int
    end: int
    pieces: int


Hits = list[tuple[int, float]]  # passages on a shelf, the best first, with the chance that each is needed


class Shelf:
    def __init__(self, passages: Iterable[Passage], corpus: Corpus | None) -> None:
        """With a corpus, it starts empty and takes passages from there."""
        self.passages, self.corpus = list(passages), corpus
        self.hits: dict[str, Hits] = {}  # of the searches made so far
        self.known: Container[str] = ()  # the keys of the objects that the record's relation is known to take
        self._shelved: dict[int, int] = {}  # by their number in the corpus
        self._looked_up: set[str] = set()
        self._words: dict[int, str] = {}

    @property
    def numbers(self) -> range:
        return range(len(self.passages))

    @functools.cached_property
    def own_index(self) -> Corpus:
        return Corpus.of_passages(replace(passage, place=0) for passage in self.passages)

    def add(self, found: int) -> int:
        """The number on the shelf of a passage that a search found."""
        if self.corpus is None:
            return found
        if found not in self._shelved:
            self._shelved[found] = len(self.passages)
            self.passages.append(self.corpus.passage(found))
        return self._shelved[found]

    def _look_up(self, name: str) -> None:
        if self.corpus is None or name in self._looked_up:
            return
        self._looked_up.add(name)
        bare = unqualified(name)
        spellings = dict.fromkeys([name, bare, key_of(name), f"the {bare}", _SUFFIX.sub("", key_of(name))])
        found = [number for spelling in spellings for number in self.corpus.titled(spelling)[:_MOST_OF_A_TITLE]]
        for number in found or self.corpus.opening_with(bare)[:_MOST_OF_A_TITLE] or self.corpus.mentioning(bare, 2):
            self.add(number)

    def pages_of(self, name: str) -> list[int]:
        """The passages that are about it, by their title or their opening words."""
        self._look_up(name)
        bearings = {number: self.bearing(number, name) for number in self.numbers}
        best = max([Bearing.LIKE_TITLE, *bearings.values()])
        return [number for number, bearing in bearings.items() if bearing == best]

    def mentioning(self, name: str) -> list[int]:
        """Those that give the whole name, or failing that a part of it."""
        bearings = {number: self.bearing(number, name) for number in self.numbers}
        least = Bearing.MENTIONS if max(bearings.values(), default=0) >= Bearing.MENTIONS else Bearing.MENTIONS_PART
        return [number for number, bearing in bearings.items() if bearing >= least]

    def telling_of(self, name: str, words: Sequence[str]) -> list[int]:
        """Those of the corpus that give the name in a sentence with one of the words, or another for the same."""
        if self.corpus is None:
            return []
        stems, key, found = stems_of(words), key_of(name), []
        for number in self.corpus.mentioning(unqualified(name), _MOST_MENTIONS, " ".join(synonyms_of(words))):
            text = self.corpus.passage(number).text
            sentences = (folded(text[start:end]) for start, end in sentences_of(text))
            if any(f" {key} " in f" {one} " and stems & {w[:_STEM] for w in one.split()} for one in sentences):
                found.append(self.add(number))
        return found

    def has_any(self, number: int, words: Sequence[str]) -> bool:
        return any(f" {stem[:4]}" in self._words_of(number) for stem in stems_of(words))

    def bearing(self, number: int, name: str) -> Bearing:
        passage, key = self.passages[number], key_of(name)
        if not key:
            return Bearing.NONE
        title, words = key_of(passage.title), self._words_of(number)
        if name.endswith(")") and folded(passage.title) == folded(name):
            return Bearing.QUALIFIED_TITLE
        if title == key or (not title and _opens_with(passage.text, key)):
            return Bearing.TITLE
        if title and (_alike(title, key) or key_of(passage.title.partition(", ")[0]) == key):
            return Bearing.LIKE_TITLE
        if f" {key} " in words:
            return (
                Bearing.LIKE_TITLE
                if _opens_with(passage.text, key) and " " in key and set(key.split()) & set(title.split())
                else Bearing.MENTIONS
            )
        if not title and number and _CONTINUES.match(passage.text) and not self.passages[number - 1].title:
            return self._inherited(number, name)
        parts = [word for word in key.split() if word not in FUNCTION_WORDS]
        found = [word for word in parts if f" {word} " in words]
        return Bearing.MENTIONS_PART if found and 3 * len(found) >= 2 * len(parts) else Bearing.NONE

    def _inherited(self, number: int, name: str) -> Bearing:
        """An untitled passage that opens with "It" goes on from the one before, unless a search put them together."""
        earlier = number - 1
        while earlier and number - earlier < 8 and _CONTINUES.match(self.passages[earlier].text):
            earlier -= 1
        is_next = self.passages[number].place - self.passages[earlier].place == number - earlier
        return Bearing.TITLE if is_next and _opens_with(self.passages[earlier].text, key_of(name)) else Bearing.NONE

    def is_linked(self, number: int, other: int) -> bool:
        """Whether either names the other's topic, or they share a name."""
        first, second = self.passages[number], self.passages[other]
        if second.document in first.links or first.document in second.links:
            return True
        return any(
            f" {key_of(name)} " in self._words_of(b)
            for a, b in ((first, other), (second, number))
            for name in (a.title, *_core.names(a.text))
            if name
        )

    def _words_of(self, number: int) -> str:
        if number not in self._words:
            passage = self.passages[number]
            self._words[number] = f" {folded(passage.title)} {folded(passage.text)} "
        return self._words[number]

    def windows(
        self, question: str, numbers: Sequence[int], subject: str | None = None, *, filled: bool = False
    ) -> Iterator[list[Excerpt]]:
        """The passages' sentences, a window's worth at a time, those most like the question first.

        Of a page about something other than `subject`, only what it says of the subject is read. With `filled`, even
        the first window is filled up with sentences that are unlike the question.
        """
        scored = sorted(self._scored(question, numbers, subject))
        among_pages = subject is None and len({self.passages[number].title for number in numbers}) > 1
        most_unspared, most_filler = _SPARING_AMONG_PAGES if among_pages else _SPARING
        if filled or sum(sentence.pieces for sentence in scored) <= most_unspared:
            most_filler = WINDOW_PIECES
        chosen: list[tuple[int, int, int]] = []
        size, filler = 0, 0
        for is_filler, _, rank, start, end, pieces in scored:
            if chosen and (size + pieces > WINDOW_PIECES or filler + is_filler * pieces > most_filler):
                yield self._excerpts(numbers, chosen)
                chosen, size, filler, most_filler = [], 0, 0, WINDOW_PIECES
            chosen.append((rank, start, end))
            size, filler = size + pieces, filler + is_filler * pieces
        if chosen:
            yield self._excerpts(numbers, chosen)

    def _scored(self, question: str, numbers: Sequence[int], subject: str | None) -> Iterator[_Sentence]:
        asked = stems_of(set(folded(question).split()) - FUNCTION_WORDS)
        named = {word[:_STEM] for word in folded(subject or "").split()}
        titles = {key_of(self.passages[number].title) for number in numbers} if subject is None else set()
        for rank, number in enumerate(numbers):
            text, title = self.passages[number].text, key_of(self.passages[number].title)
            others = titles - {"", title}
            telling = asked - stems_of(title.split()) if others else asked  # a page repeats its title throughout
            for place, (start, end) in enumerate(self._sentences(number, subject)):
                words = folded(text[start:end])
                shared = asked.intersection(word[:_STEM] for word in words.split())
                opens = place == 0 and rank < _MOST_OPENINGS  # and so says what the rest is about
                leads_on = any(other in words for other in others)
                score = len(shared - named) + 0.5 * bool(shared & named) + 2.5 * opens + 2 * leads_on
                score += 1 / (2 + place + rank)
                is_filler = not (shared & telling or opens or leads_on)
                yield _Sentence(is_filler, -score, rank, start, end, pieces_in(text[start:end]))

    def _sentences(self, number: int, subject: str | None) -> Sequence[tuple[int, int]]:
        passage = self.passages[number]
        spans = sentences_of(passage.text)
        if not subject or not passage.title or self.bearing(number, subject) != Bearing.MENTIONS:
            return spans
        kept, follows = [], False
        for start, end in spans:
            names_it = f" {key_of(subject)} " in f" {folded(passage.text[start:end])} "
            follows = names_it or (follows and _CONTINUES.match(passage.text, start) is not None)
            if follows:
                kept.append((start, end))
        return kept or spans

    def _excerpts(self, numbers: Sequence[int], chosen: list[tuple[int, int, int]]) -> list[Excerpt]:
        spans: dict[int, list[tuple[int, int]]] = {}
        for rank, start, end in sorted(chosen):
            kept = spans.setdefault(numbers[rank], [])
            if kept and not self.passages[numbers[rank]].text[kept[-1][1] : start].strip():
                start = kept.pop()[0]
            kept.append((start, end))
        return [Excerpt(n, self.passages[n].title, self.passages[n].text, tuple(parts)) for n, parts in spans.items()]


@functools.lru_cache(256)
def sentences_of(text: str) -> tuple[tuple[int, int], ...]:
    """One that could overflow a window is cut at spaces."""
    spans = []
    for start, end in _core.sentences(text):
        while (longest := _what_fits(text[start : min(end, start + 2 * WINDOW_PIECES)])) < end - start:
            cut = text.rfind(" ", start + 1, start + longest)
            cut = cut if cut > 0 else start + longest
            spans.append((start, cut))
            start = cut + (text[cut] == " ")
        spans.append((start, end))
    return tuple(spans)


def stems_of(words: Iterable[str]) -> set[str]:
    return {word[:_STEM] for word in synonyms_of(words)}


def pieces_in(text: str) -> int:
    return len(_PIECE.findall(text.encode()))


def _what_fits(text: str) -> int:
    while len(text) > WINDOW_PIECES // 8 and pieces_in(text) > WINDOW_PIECES // 2:
        text = text[: len(text) * 3 // 4]
    return len(text)


def _opens_with(text: str, key: str) -> bool:
    return f"{folded(text[: 2 * len(key) + 12]).removeprefix('the ')} ".startswith(f"{key} ")


def _alike(title: str, key: str) -> bool:
    """One is the other with a middle name, or with a rank or the like before it, or with "Ltd" or the like after it."""
    if _SUFFIX.sub("", title) == _SUFFIX.sub("", key):
        return True
    shorter, longer = sorted((title.split(), key.split()), key=len)
    return (
        len(shorter) > 1
        and len(longer) - len(shorter) <= 2
        and shorter[-1] == longer[-1]
        and set(shorter) <= set(longer)
    )


def own_shelf(record: Record) -> Shelf:
    """Its passages are numbered as the record's supports are."""
    titles = record.titles or [""] * len(record.supports)
    return Shelf(
        (
            Passage(str(place), title, text, place)
            for place, (title, text) in enumerate(zip(titles, record.supports, strict=True))
        ),
        None,
    )
