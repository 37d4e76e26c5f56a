"""From the network's likeliest outcomes to answers as a person would write them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from qagn import _core
from qagn.systems.extractor.network import NO, NONE, YES
from qagn.systems.extractor.windows import Place, Window
from qagn.systems.extractor.wording import folded

_ABBREVIATION = re.compile(r"(?:\b[A-Za-z]\.[A-Za-z]|\b(?:Inc|Ltd|Co|Corp|Jr|Sr|Bros))\.$")
_LEADING = re.compile(r"(?:[\s,;:.)\]\u2013\u2014]+(?![\w])|[\s,;:)\]]+|(?:the|an?) (?=[A-Z\"]))*")
_REST_OF_A_NUMBER = re.compile(r"(?<=\d)(?:,\d{3}\b|\.\d+)+")
_PAIRS = {"(": ")", "[": "]", "“": "”"}
_ASKS_YEAR = re.compile(r"\b(?:what|which|the) year\b", re.I)
_YEAR = re.compile(r"\b\d{4}\b")
_ASKS_AMOUNT = re.compile(r"\bhow (?:much|long)\b", re.I)
_BEFORE_ITS_USE = re.compile(r"\D*\d.*(?= to [a-z]+$)")  # "£3m to build", "2 hours to finish"


class Option(NamedTuple):
    text: str
    probability: float
    place: Place | None


class Reading(NamedTuple):
    options: list[Option]  # the likeliest first
    silence: float  # the probability that the text gives no answer


SILENT = Reading([], 1.0)


def reading_of(window: Window, outcomes: Iterable[tuple[int, float]]) -> Reading:
    """outcomes: with their probabilities, likeliest first. Spans that say the same pool theirs."""
    options: dict[str, Option] = {}
    silence = 0.0
    for outcome, probability in outcomes:
        if outcome == NONE:
            silence = probability
        elif probability > 0 and (option := _option(window, outcome, probability)):
            earlier = options.setdefault(key := folded(option.text), option._replace(probability=0.0))
            options[key] = earlier._replace(probability=earlier.probability + probability)
    return Reading(sorted(options.values(), key=lambda option: -option.probability), silence)


def _option(window: Window, outcome: int, probability: float) -> Option | None:
    if outcome in (YES, NO):
        return Option("yes" if outcome == YES else "no", probability, None)
    return option_at(window, *window.characters_of(outcome), probability)


def option_at(window: Window, start: int, end: int, probability: float) -> Option | None:
    start, end = _as_asked(window.question, window.text, *tidy_span(window.text, start, end))
    text = window.text[start:end]
    if not any(map(str.isalnum, text)) or (". " in text and len(_core.sentences(text)) > 1):
        return None
    place = window.place_of(start, end)
    return Option(text, probability, place) if place else None


def tidy_span(text: str, start: int, end: int) -> tuple[int, int]:
    """Whole words, without the punctuation of the sentence around them. A token may hold both, as "++." does."""
    while start > 0 and _same_word(text[start - 1], text[start : start + 1]):
        start -= 1
    while end < len(text) and _same_word(text[end - 1], text[end]):
        end += 1
    if decimals := _REST_OF_A_NUMBER.match(text, end):
        end = decimals.end()
    if leading := _LEADING.match(text, start, end):
        start = leading.end()
    while end > start and text[end - 1] in " ,;:.([" and not _ABBREVIATION.search(text, start, end):
        end -= 1
    for opening, closing in _PAIRS.items():
        surplus = text.count(opening, start, end) - text.count(closing, start, end)
        if surplus > 0 and text.startswith(closing, end):
            end += 1
        elif surplus > 0 and text[start] == opening:
            start += 1
        elif surplus:  # it runs into an aside, or out of one
            end = start + len(text[start:end].partition(opening if surplus > 0 else closing)[0].rstrip(" ,;"))
    quotes = text.count('"', start, end)
    if quotes == 1 or (quotes == 2 and text[start] == text[end - 1] == '"'):
        start, end = start + (text[start] == '"'), end - (text[end - 1] == '"')
    return start, max(start, end)


def _same_word(left: str, right: str) -> bool:
    """Scripts without spaces are left alone."""
    return left.isalnum() and right.isalnum() and max(left, right) < "\u0e00"


def _as_asked(question: str, text: str, start: int, end: int) -> tuple[int, int]:
    """A year where a year is asked for, a count without the noun that the question gave, an amount without its use."""
    if _ASKS_YEAR.search(question) and len(years := list(_YEAR.finditer(text, start, end))) == 1:
        return years[0].span()
    if _ASKS_AMOUNT.search(question) and (amount := _BEFORE_ITS_USE.match(text, start, end)):
        return amount.span()
    counted = re.search(r"\bhow many (\w+)", question, re.I)
    if counted and text[start:end].lower().endswith(f" {counted[1].lower()}"):
        return start, end - len(counted[1]) - 1
    return start, end
