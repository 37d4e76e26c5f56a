"""One hop: a question put to the text that is about its subject.

A hop is a generator. It yields what it needs, a window read or a search made, and is sent the result. So the needs of
many records are met together, while each record's logic reads from top to bottom.
"""

import itertools
import re
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple

from qagn.systems.extractor.countries import countries_in, country_named, is_nationality
from qagn.systems.extractor.names import NAME, Shape, key_of, overlap
from qagn.systems.extractor.readings import SILENT, Option, Reading
from qagn.systems.extractor.shelf import Bearing, Hits, Shelf, sentences_of
from qagn.systems.extractor.values import YEAR, is_only_a_date
from qagn.systems.extractor.windows import Excerpt, Place
from qagn.systems.extractor.wording import WORD, is_polar

_MOST_WINDOWS, _MOST_MENTIONS, _MOST_PASSAGES, MOST_ENCLOSING = 6, 3, 4, 3
_LEAST_RELEVANCE, LEAST_PROBABILITY, _DOUBTFUL = 0.25, 0.02, 0.25
_MOST_SILENCE, _LEAST_TO_ANSWER, _LEAST_OF_A_STEP = 0.35, 0.15, 0.4
_LONG = 6  # content words
_ASKS_NAME = re.compile(r"Where\b|Who\b|What is the (?:place|location|birthplace)\b")
_ASKS_DATE = re.compile(r"^When\b|\bwhen\W*$|\b[Ww]h(?:at|ich) (?:year|date)\b")
_AREA = r"(?:continent|country|state|province|region|county|district|city|town)"
_ASKS_AREA = re.compile(rf"\b(?:[Ww]h(?:at|ich)(?: is| was)?(?: the)?) ({_AREA})\b(?! of (?:citizenship|origin))")

_SAYS_ITS_KIND = re.compile(rf"(?:^An?|\b(?:is|was) (?:an?|the)) (?:[\w-]+ ){{0,3}}?({_AREA}|village)\b")
_BEFORE_A_COUNTRY = re.compile(rf"\b[Cc]ountry\b[^.]*$|\b{_AREA} (?:in|of) (?:the )?$")
_DENIAL = re.compile(r"[Nn]o [a-z]")  # "no parent company" says that there is no answer


class Read(NamedTuple):
    question: str
    excerpts: tuple[Excerpt, ...]
    polar: bool


class Search(NamedTuple):
    """Is sent its Hits."""

    question: str


class Finding(NamedTuple):
    options: list[Option]
    silence: float
    steps: tuple[Place, ...] = ()  # the evidence before that of the options
    route: str = "hop"  # how it was found, which its probability is calibrated by
    inferred: bool = False

    @property
    def probability(self) -> float:
        return self.options[0].probability if self.options else 0.0

    @property
    def is_silent(self) -> bool:
        return not self.options or self.silence > 0.5 or self.options[0].probability < LEAST_PROBABILITY

    @property
    def is_a_guess(self) -> bool:
        """Stricter than is_silent: a doubtful hop may still lead on, but is not given as an answer."""
        if self.is_silent or (self.silence > _MOST_SILENCE and not self.steps):
            return True
        alike = sum(option.probability for option in self.options if overlap(option.text, self.text))
        return alike < _LEAST_TO_ANSWER * _LEAST_OF_A_STEP ** len(self.steps)

    @property
    def text(self) -> str:
        return self.options[0].text

    @property
    def evidence(self) -> tuple[Place, ...]:
        place = self.options[0].place if self.options else None
        return (*self.steps, place) if place else self.steps

    def after(self, earlier: "Finding", route: str = "chain") -> "Finding":
        """As a later hop, which is right only if the earlier one is."""
        options = [option._replace(probability=option.probability * earlier.probability) for option in self.options]
        silence = max(self.silence, earlier.silence**2)  # a name that leads on was less likely to be no answer
        return Finding(options, silence, earlier.evidence + self.steps, route, self.inferred or earlier.inferred)


NOTHING = Finding(*SILENT)
Plan = Generator[Read | Search, Any, Finding]


def read(
    shelf: Shelf,
    question: Shape,
    numbers: Sequence[int],
    subject: str | None = None,
    most: int = _MOST_WINDOWS,
    *,
    filled: bool = False,
) -> Plan:
    """Reads on, a window at a time, until one answers."""
    best, asked = NOTHING, question.spelled()
    for excerpts in itertools.islice(shelf.windows(asked, numbers, subject, filled=filled), most):
        reading: Reading = yield Read(asked, tuple(excerpts), is_polar(question.text))
        denials = [option for option in reading.options if _denies(option.text, question)]
        options = _fitting([option for option in reading.options if option not in denials], question, excerpts)
        found = Finding(options, reading.silence + sum(option.probability for option in denials))
        best = better(best, found)
        if not found.is_silent:
            break
    return best


def _denies(text: str, question: Shape) -> bool:
    return _DENIAL.match(text) is not None and key_of(text).split()[1] in question.content_words()


def _fitting(options: list[Option], question: Shape, excerpts: Sequence[Excerpt]) -> list[Option]:
    """Not a name that the question gives, unless it offers a choice; nor a date for a name, or a name for a date.

    Yes and no get their evidence.
    """
    if options and options[0].place is None:
        return [option._replace(place=_most_alike(question, excerpts)) for option in options]
    given = set() if " or " in question.text or "etween" in question.text else set(map(key_of, question.names))
    options = [option for option in options if key_of(option.text) not in given]
    if _ASKS_NAME.match(question.text):
        is_origin = question.text.endswith(" from?")
        return [o for o in options if not is_only_a_date(o.text) and (is_origin or not is_nationality(o.text))]
    dates = [option for option in options if YEAR.search(option.text) and option.probability > LEAST_PROBABILITY]
    return dates if dates and _ASKS_DATE.search(question.text) and options[0].text[0].isupper() else options


def _most_alike(question: Shape, excerpts: Sequence[Excerpt]) -> Place:
    asked = set(key_of(question.spelled()).split())
    places = [
        (len(asked.intersection(key_of(excerpt.text[start:end]).split())), Place(excerpt.passage, start, end))
        for excerpt in excerpts
        for start, end in sentences_of(excerpt.text)
        if any(first <= start < last for first, last in excerpt.spans)
    ]
    return max(places, key=lambda scored: scored[0])[1]


def better(first: Finding, second: Finding) -> Finding:
    return max(first, second, key=lambda finding: (not finding.is_silent, finding.probability))


def ask_about(shelf: Shelf, question: Shape, subject: str) -> Plan:
    """Of the subject's own pages, and then of what other pages say of it. A neighbour's page is never read."""
    pages = shelf.pages_of(subject)
    found = yield from read(shelf, question, pages, subject)
    if found.is_silent or found.probability < _DOUBTFUL:
        hits = yield Search(question.spelled())
        mentioning = shelf.mentioning(subject)
        telling = shelf.telling_of(subject, question.content_words())[:2]
        ordered = dict.fromkeys([*telling, *(number for number, _ in hits if number in mentioning), *mentioning])
        others = [number for number in ordered if number not in pages][:_MOST_MENTIONS]
        elsewhere = yield from read(shelf, question, others, subject, _MOST_WINDOWS if not pages else 1)
        found = better(found, elsewhere)
    return found


def ask_where(shelf: Shelf, question: Shape, subject: str, depth: int = MOST_ENCLOSING) -> Plan:
    """As ask_about. Where it asks for a country or the like and the text gives only a place in one, it follows that."""
    found = yield from ask_about(shelf, question, subject)
    area = _ASKS_AREA.search(question.text)
    if not area or not depth or (not found.is_silent and _is_a(shelf, found.options[0], area[1])):
        return found
    place = found
    if found.is_silent:
        is_bare = question.text[area.end() :] == f" of {NAME}?"
        vaguer = (
            f"Where is {NAME}?" if is_bare else f"{question.text[: area.start(1)]}place{question.text[area.end(1) :]}"
        )
        place = yield from ask_about(shelf, question._replace(text=vaguer), subject)
    if not place.is_silent and _is_surely_a(shelf, place.text, area[1]):
        return place
    if place.is_silent:
        return found
    enclosing = yield from ask_where(
        shelf, Shape(f"Which {area[1]} is {NAME} in?", (place.text,)), place.text, depth - 1
    )
    if enclosing.is_silent:  # a place of another kind is no answer
        return found._replace(silence=max(found.silence, enclosing.silence))
    return enclosing.after(place)._replace(inferred=True)


def _is_surely_a(shelf: Shelf, name: str, area: str) -> bool:
    return key_of(name) in shelf.known or (area == "country" and country_named(name) is not None)


def _is_a(shelf: Shelf, option: Option, area: str) -> bool:
    """By what its own page calls it. Without one, only an unheard-of country needs the text to vouch for it."""
    if _is_surely_a(shelf, option.text, area) or (area == "country" and countries_in(option.text)):
        return True
    pages = shelf.pages_of(option.text)
    if kind := _SAYS_ITS_KIND.search(shelf.passages[pages[0]].text[:200]) if pages else None:
        return kind[1] == area or {kind[1], area} <= {"city", "town", "village"}
    if area != "country" or option.place is None:
        return True
    before = shelf.passages[option.place.passage].text[max(option.place.start - 60, 0) : option.place.start]
    return not pages and _BEFORE_A_COUNTRY.search(before) is not None


def read_whole(
    shelf: Shelf, question: Shape, first: Sequence[int] = (), last: Sequence[int] = (), *, filled: bool = False
) -> Plan:
    """The question in one pass, over `first`, the passages found that bear on its names, and `last`."""
    hits: Hits = yield Search(question.spelled())
    named = [number for number, _ in hits if any(shelf.bearing(number, name) > Bearing.NONE for name in question.names)]
    named += first
    is_short = len(question.content_words()) < _LONG
    if question.names and (named or is_short):  # a long description can do without its names
        hits = [hit for hit in hits if hit[0] in named or any(shelf.is_linked(hit[0], other) for other in named[:3])]
    elif is_short and (things := _things_asked_of(question)):
        hits = [hit for hit in hits if hit[0] in first or shelf.has_any(hit[0], things)]
    numbers = [number for rank, (number, relevance) in enumerate(hits) if rank < 2 or relevance > _LEAST_RELEVANCE]
    numbers = [*list(dict.fromkeys([*first, *numbers]))[:_MOST_PASSAGES], *last]
    found = yield from read(shelf, question, list(dict.fromkeys(numbers)), most=1 if filled else 3, filled=filled)
    return found._replace(route="whole")


def _things_asked_of(question: Shape) -> list[str]:
    """A short question that names nothing is about "the logo" or "our printers", and so must its passages be."""
    return " ".join(re.findall(rf"\b(?:the|our|my)((?: {WORD})+)", question.text)).split()
