"""Spells an answer as the sheet does. The sheet never rules an answer out."""

import functools
import re
from collections import Counter, defaultdict

from qagn import _core
from qagn.sheets.layout import Layout
from qagn.sheets.sheet import Sheet, cell_at

_QUALIFIER = re.compile(r"(?<=.) \([^()]*\)$")
_ARTICLE_OR_LEGAL_FORM = re.compile(
    r"^the (?=.)|(?<=.),? (?:ltd|limited|inc|llc|plc|gmbh|corp|co|ag|s\.?a|b\.?v)\.?$", re.IGNORECASE
)
_IN_FULL = {
    "US": "United States",
    "USA": "United States",
    "United States of America": "United States",
    "UK": "United Kingdom",
    "UAE": "United Arab Emirates",
}
_INITIALS_STOP = re.compile(r"(?<=\b[^\W\d])\.")
# Three digits after the mark could be thousands.
_DECIMAL = re.compile(r"[+-]?[0-9]+([.,])(?:[0-9]{1,2}|[0-9]{4,})(?: ?[^\d\s.,]{1,8})?")
_UNIT = re.compile(r"(?:[(\[]|[_ ]in[_ ]|_)(?:in )?([^_ ()\[\]]+)[)\]]?$")  # weight (kg), weight in kg, weight_kg
_ENGLISH_NUMBER = re.compile(r"([+-]?(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+))(\.[0-9]+)?")


def bare_name(name: str) -> str:
    """Without "The", "Ltd" or a qualifier in brackets."""
    return _ARTICLE_OR_LEGAL_FORM.sub("", _QUALIFIER.sub("", name))


class Spelling:
    def __init__(self, sheet: Sheet, layout: Layout) -> None:
        self._headings = layout.headings
        self._body = sheet.rows[layout.header + 1 :]
        marks = Counter(found[1] for cells in self._body for cell in cells if (found := _DECIMAL.fullmatch(cell)))
        self.decimal_comma = marks[","] > marks["."]
        self._spellings = functools.cache(self._count_spellings)

    def of(self, answer: str, column: int) -> str:
        amount, _, unit = answer.partition(" ")
        if (
            unit
            and _ENGLISH_NUMBER.fullmatch(amount)
            and unit.casefold() in _UNIT.findall(self._headings[column].casefold())
        ):
            answer = amount
        if self.decimal_comma and (number := _ENGLISH_NUMBER.fullmatch(answer)):
            return number[1].replace(",", "") + (number[2] or "").replace(".", ",")
        spellings = self._spellings(column).get(_key(answer))
        if not spellings or answer in spellings:
            return answer
        # "Acme Ltd" and "Acme Inc" are two firms, though either may be called "Acme".
        alike = [each for each, _ in spellings.most_common() if _hash(each) == _hash(answer) or _is_short(each)]
        only = list(spellings) if _is_short(answer) and len(set(map(_hash, spellings))) == 1 else []
        return next(iter(alike or only), answer)

    def _count_spellings(self, column: int) -> dict[int, Counter[str]]:
        spellings: dict[int, Counter[str]] = defaultdict(Counter)
        for cell, count in Counter(cell_at(cells, column) for cells in self._body).items():
            if any(map(str.isalpha, cell)):
                spellings[_key(cell)][cell] = count
        return spellings


def _is_short(name: str) -> bool:
    return _hash(name) == _key(name)


def _key(name: str) -> int:
    return _hash(_ARTICLE_OR_LEGAL_FORM.sub("", name))


def _hash(name: str) -> int:
    """Equal for names that differ only in case, accents, spacing or the full stops of initials, and for UK in full."""
    name = _INITIALS_STOP.sub("", name)
    return _core.name_hash(_IN_FULL.get(name, name))
