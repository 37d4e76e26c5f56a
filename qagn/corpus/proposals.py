"""Candidates where no facts say what a relation takes: the names and dates in the supports."""

import functools
import re
from collections.abc import Iterable

from qagn import _core

_MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_YEAR = r"(?:1\d|20)\d\d"
_DATE = re.compile(rf"\b(?:\d\d? {_MONTH} ?,? {_YEAR}|{_MONTH} (?:\d\d? ?, ?)?{_YEAR}|{_YEAR})\b")
_YEARS = re.compile(rf"\b{_YEAR}\b")
_NUMBERS = re.compile(r"\b\d+(?:[,.]\d+)*\b")
_ASKS_YEAR = re.compile(r"\b(?:what|which) year\b", re.IGNORECASE)
_ASKS_DATE = re.compile(r"^when\b|\bwhen ?\?|\b(?:date|birthday|inception)\b", re.IGNORECASE)
_ASKS_NUMBER = re.compile(r"\bhow (?:many|much)\b|\bpopulation\b", re.IGNORECASE)
_MOST_CANDIDATES = 300


def propose(question: str, supports: Iterable[str]) -> tuple[str, ...]:
    """Those of the kind that the question asks for, if there are any, in the supports' order.

    What the question itself names is no answer, unless it offers a choice with "or".
    """
    supports = list(supports)
    if len(choices := _choices(question)) > 1:
        return choices
    kinds = [(_ASKS_YEAR, _YEARS), (_ASKS_DATE, _DATE), (_ASKS_NUMBER, _NUMBERS)]
    kind = next((kind for asks, kind in kinds if asks.search(question)), None)
    found = [match for text in supports for match in kind.findall(text)] if kind else []
    names = list(dict.fromkeys(found or (name for text in supports for name in _names_and_dates(text))))
    finder = _core.NameFinder(names)
    asked = {name for name, _, _ in finder.find(question)}
    new = (name for number, name in enumerate(names) if finder.first_alike(number) == number and number not in asked)
    return tuple(new)[:_MOST_CANDIDATES]


@functools.lru_cache(10_000)
def _names_and_dates(text: str) -> list[str]:
    return [*_core.names(text), *_DATE.findall(text)]


def _choices(question: str) -> tuple[str, ...]:
    """The two sides of "Who was born later, X or Y?"."""
    before, word, after = question.strip().rstrip("? ").rpartition(" or ")
    if not word:
        return ()
    if "," in before and "," not in after:
        sides = [before.rstrip(", ").rpartition(",")[2].strip(), after.strip()]
    else:
        sides = [*_core.names(before[:1].lower() + before[1:])[-1:], *_core.names(after)[:1]]
    return tuple(side for side in sides if side != side.lower())
