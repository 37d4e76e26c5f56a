"""Reads a value for each side of a comparison, and compares the two in code."""

import math
import re
from collections.abc import Generator
from typing import Any

from qagn.systems.extractor import pairs
from qagn.systems.extractor.chains import as_bridge
from qagn.systems.extractor.countries import countries_in
from qagn.systems.extractor.hops import NOTHING, Finding, Plan, ask_about, ask_where, better
from qagn.systems.extractor.names import NAME, Shape, overlap
from qagn.systems.extractor.pairs import BORN, DIED, Measure, Pair
from qagn.systems.extractor.readings import Option
from qagn.systems.extractor.shelf import Shelf, sentences_of
from qagn.systems.extractor.values import YEAR, Value, order_of
from qagn.systems.extractor.windows import Place

_ASKS_COUNTRY = re.compile(r"\b(?:country|nationality|citizenship|nation)\b")
_ASKS_ORIGIN = re.compile(r"When .* (?:released|published|founded|formed|established|created|made|produced|happen)\?")
_LIFE = re.compile(r"\([^()]*?(\d{4})(?:[^()]*?(\d{4}))?[^()]*\)")
_DATED_KIND = re.compile(r"\b(?:is|was) an? (\d{4})\b")
_UNIT_REACH = 12  # characters after a number, in which its unit stands if the span left it out


def verdict(verdicts: tuple[str, str], route: str, *sides: Finding) -> Finding:
    """The first of the two. One that rests on misread values is still right half the time."""
    doubt = (1 - math.prod(side.probability for side in sides)) / 2
    options = [Option(verdicts[0], 1 - doubt, None), Option(verdicts[1], doubt, None)]
    return Finding(options, 0.0, tuple(place for side in sides for place in side.evidence), route, inferred=True)


def compare(shelf: Shelf, question: Shape, pair: Pair, verdicts: tuple[str, str]) -> Plan:
    """The first verdict if the first of the pair is the one that the question's comparative picks."""
    for measure in pairs.measures(question):
        first, first_found = yield from measured(shelf, measure, pair.names[0], pair.role)
        if first is None:
            continue
        second, second_found = yield from measured(shelf, measure, pair.names[1], pair.role)
        if second and (order := order_of(first, second)):
            return verdict(verdicts if order == measure.sign else verdicts[::-1], "compared", first_found, second_found)
    return NOTHING


def match(shelf: Shelf, template: str, pair: Pair, *, differ: bool) -> Plan:
    """Yes if the question in `template` has the same answer for both sides, or with `differ`, if it hasn't."""
    sides = []
    for name in pair.names:
        found = yield from _ask_of_side(shelf, template, name, pair.role)
        if found.is_silent and _ASKS_COUNTRY.search(template):
            found = yield from _ask_of_side(shelf, f"Which country is {NAME} from?", name, pair.role)
        if found.is_silent:
            return NOTHING
        sides.append(found)
    is_same = _agree(sides[0].text, sides[1].text, template)
    return verdict(("yes", "no") if is_same != differ else ("no", "yes"), "matched", *sides)


def measured(
    shelf: Shelf, measure: Measure, name: str, role: str | None
) -> Generator[Any, Any, tuple[Value | None, Finding]]:
    found = yield from _ask_of_side(shelf, measure.question, name, role)
    values = [(value, option) for option in found.options if (value := measure.parse(_with_unit(shelf, option)))]
    if found.is_silent or not values or values[0][1].probability < 0.1 * found.probability:
        return None, found
    value, option = values[0]
    # "12 May 1931" and "1931" are rival spans, but seldom give different verdicts.
    agreeing = sum(other.probability for near, other in values if order_of(value, near) is None)
    found = found._replace(options=[option._replace(probability=agreeing)])
    if measure.since:
        start, started = yield from measured(shelf, Measure(measure.since, measure.parse, 1), name, role)
        return start and Value(value.low - start.low, value.low - start.low, "age"), found.after(started)
    return value, found


def _with_unit(shelf: Shelf, option: Option) -> str:
    if option.place is None or not option.text[-1].isdigit():
        return option.text
    after = shelf.passages[option.place.passage].text[option.place.end : option.place.end + _UNIT_REACH]
    return option.text + re.split(r"[^ A-Za-z-]", after)[0]


def _ask_of_side(shelf: Shelf, template: str, name: str, role: str | None) -> Plan:
    holder = None
    if role:
        holder = as_bridge(shelf, (yield from ask_about(shelf, Shape(f"Who is the {role} of {NAME}?", (name,)), name)))
        if not holder.options:
            return NOTHING
        name = holder.text
    found = yield from ask_where(shelf, Shape(template, (name,)), name)
    if template.startswith("When") and (found.is_silent or not YEAR.search(found.text)):
        dated = _date_in_opening(shelf, name, template)
        found = better(found, dated) if dated.is_silent else dated
    return found.after(holder) if holder else found


def _date_in_opening(shelf: Shelf, name: str, template: str) -> Finding:
    """ "X is a 1987 film" and "X (1900-1980)" date X, though they have no verb for the question to match."""
    pattern = _LIFE if template in (BORN, DIED) else _DATED_KIND if _ASKS_ORIGIN.match(template) else None
    group = 2 if template == DIED else 1
    for number in shelf.pages_of(name)[:1]:
        text = shelf.passages[number].text
        for start, end in sentences_of(text)[:1]:
            if pattern and (found := pattern.search(text, start, end)) and found[group]:
                return Finding([Option(found[group], 0.5, Place(number, *found.span(group)))], 0.0)
    return NOTHING


def _agree(first: str, second: str, template: str) -> bool:
    if _ASKS_COUNTRY.search(template) and countries_in(first) and countries_in(second):
        return bool(countries_in(first) & countries_in(second))
    return overlap(first, second)
