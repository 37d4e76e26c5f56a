"""Dates and amounts as numbers, so that code can compare them."""

import re
from typing import NamedTuple

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = re.compile(rf"\b({'|'.join(_MONTHS)})[a-z]*\b", re.I)
_ISO_DATE = re.compile(r"\b(\d{4})-(\d\d)-(\d\d)\b")
_ERA_YEAR = re.compile(r"\b(\d{1,4}) ?(BCE?|AD|CE)\b")
_CENTURY = re.compile(r"\b(\d\d?)(?:st|nd|rd|th)[ -]century( BC)?", re.I)
YEAR = re.compile(r"(?<![\d,.])\b(\d{4}|\d{3})(?![,.]?\d)")

_COUNTS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
)
_NUMBER_WORDS = {word: number for number, word in enumerate(_COUNTS.split())}
_NUMBER_WORDS |= {"thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
_NUMBER_WORDS |= {"single": 1, "duo": 2, "trio": 3, "quartet": 4, "quintet": 5, "dozen": 12}
_AMOUNT = re.compile(
    rf"(?P<currency>[$£€¥])?(?P<number>(?:(?<!\w)[-\u2212])?\d+(?:,\d{{3}})*(?:\.\d+)?|\b(?:{'|'.join(_NUMBER_WORDS)})\b"
    r"(?:-(?:one|two|three|four|five|six|seven|eight|nine)\b)?)"
    r"(?:[ -]?(?P<scale>hundred|thousand|million|billion|trillion|bn|k)\b)?[ -]?(?P<unit>(?:square |sq )?[a-z]+[2²]?)?",
    re.I,
)
_SCALES = {"hundred": 1e2, "thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9, "trillion": 1e12}
_UNITS = {
    "length": {"mm": 1e-3, "cm": 0.01, "m|met(?:re|er)s?": 1, "km|kilomet(?:re|er)s?": 1e3, "inch(?:es)?": 0.0254}
    | {"ft|feet|foot": 0.3048, "yards?": 0.9144, "mi|miles?": 1609.344},
    "area": {"m[2²]|square met(?:re|er)s?": 1, "km[2²]|(?:square|sq) (?:km|kilomet(?:re|er)s?)": 1e6}
    | {"ha|hectares?": 1e4, "acres?": 4046.86, "(?:square|sq) mi(?:les?)?": 2.59e6, "(?:square|sq) f(?:ee)?t": 0.0929},
    "mass": {"g|grams?": 1e-3, "kg|kilograms?": 1, "t|tonnes?|tons?": 1e3, "lbs?": 0.4536},
    "time": {"seconds?": 1, "min|minutes?": 60, "h|hours?": 3600, "days?": 86400, "weeks?": 604800}
    | {"months?": 2.63e6, "years?": 3.156e7},
    "data": {"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
}


class Value(NamedTuple):
    """A range, since "1902" may be any day of that year. Only values of one kind can be compared."""

    low: float
    high: float
    kind: str


def date_of(text: str) -> Value | None:
    """In years."""
    if iso := _ISO_DATE.search(text):
        return _day(*map(int, iso.groups()))
    if century := _CENTURY.search(text):
        start = -100 * int(century[1]) if century[2] else 100 * int(century[1]) - 100
        return Value(start, start + 100, "date")
    year = _ERA_YEAR.search(text) or YEAR.search(text)
    if not year:
        return None
    number = -int(year[1]) if "BC" in year[0] else int(year[1])
    month = _MONTH.search(text, 0, year.start())
    if not month:
        return Value(number, number + 0.999, "date")
    month_number = _MONTHS.index(month[1].lower()) + 1
    if day := re.search(r"\b(\d\d?)(?:st|nd|rd|th)?\b", text[: year.start()]):
        return _day(number, month_number, int(day[1]))
    return Value(_day(number, month_number, 1).low, _day(number, month_number, 31).low, "date")


def is_only_a_date(text: str) -> bool:
    return YEAR.search(text) is not None and not re.search(r"[^\W\d]{3}", _MONTH.sub("", text))


def _day(year: int, month: int, day: int) -> Value:
    moment = year + ((month - 1) * 31 + day - 1) / 372
    return Value(moment, moment, "date")


def amount_of(text: str) -> Value | None:
    found = _AMOUNT.search(text)
    if not found:
        return None
    written, unit = found["number"].lower(), (found["unit"] or "").lower()
    if written[-1].isdigit():
        number = float(written.replace(",", "").replace("\u2212", "-"))
    else:
        number = sum(_NUMBER_WORDS[word] for word in written.split("-"))
    number *= _SCALES.get((found["scale"] or "").lower(), 1)
    if found["currency"]:
        number *= {"m": 1e6, "b": 1e9}.get(unit, 1)
        return Value(number, number, found["currency"])
    for kind, units in _UNITS.items():
        for spelling, size in units.items():
            if re.fullmatch(spelling, unit):
                return Value(number * size, number * size, kind)
    return Value(number, number, "count")


def order_of(first: Value, second: Value) -> int | None:
    """-1 if the first is less, 1 if it is more, and None if there is no telling."""
    if first.kind != second.kind:
        return None
    return -1 if first.high < second.low else 1 if first.low > second.high else None
