"""Answers polar questions, those that take yes or no."""

import re

from qagn.systems.extractor import pairs
from qagn.systems.extractor.chains import follow
from qagn.systems.extractor.comparing import compare, match, measured, verdict
from qagn.systems.extractor.countries import countries_in, country_named, is_nationality
from qagn.systems.extractor.hops import MOST_ENCLOSING, NOTHING, Finding, Plan, ask_about, ask_where, read, read_whole
from qagn.systems.extractor.names import NAME, Shape, key_of
from qagn.systems.extractor.readings import Option
from qagn.systems.extractor.shelf import Shelf
from qagn.systems.extractor.values import date_of, order_of
from qagn.systems.extractor.wording import folded

_IS_IN = re.compile(rf"(?:Is|Was|Are|Were) (?:the )?{NAME} (?:located |situated )?in (?:the )?{NAME}\W*")
_AGAINST_A_YEAR = re.compile(r"\b(?:before|after) (\d{4})\W*$")
YES_NO = ("yes", "no")


def verify(shelf: Shelf, question: Shape) -> Plan:
    both, contrasted = pairs.conjoined(question), pairs.contrasted(question)
    if (pair := both or contrasted) and (shared := pairs.shared_property(question)):
        return (yield from match(shelf, shared, pair, differ="different" in question.text))
    if contrasted and pairs.measures(question):
        return (yield from compare(shelf, question, contrasted, YES_NO))
    if both and (each := pairs.said_of_each(question, both)):
        first = yield from holds(shelf, each[0])
        second = yield from holds(shelf, each[1])
        return _conjunction(first, second)
    return (yield from holds(shelf, question))


def holds(shelf: Shelf, question: Shape) -> Plan:
    """A polar question about one subject."""
    if not question.names:
        return (yield from read_whole(shelf, question))._replace(route="polar")
    subject = next(filter(shelf.pages_of, question.names), question.names[0])
    if _IS_IN.fullmatch(question.text):
        if country := country_named(question.names[1]):
            return (yield from _lies_in_country(shelf, question.names[0], country))
        inside = yield from _lies_in(shelf, *question.names)
        if not inside.is_silent:
            return inside
    year, measures = _AGAINST_A_YEAR.search(question.text), pairs.measures(question)
    if year and measures and (limit := date_of(year[1])):
        value, found = yield from measured(shelf, measures[0], subject, None)
        if value is None:
            return NOTHING
        return verdict(YES_NO if order_of(value, limit) == measures[0].sign else YES_NO[::-1], "compared", found)
    by_hops = yield from follow(shelf, question)
    found = (by_hops or (yield from ask_about(shelf, question, subject)))._replace(route="polar")
    if not found.options or found.text != "no":
        return found
    asks_kind = _asks_kind(question)
    if asks_kind and shelf.pages_of(subject) and chance_of_yes(found) < 0.1:
        return found._replace(silence=0.0, options=[found.options[0]._replace(probability=max(found.probability, 0.6))])
    if not asks_kind and not _is_raised(shelf, question, found):
        return found._replace(silence=max(found.silence, found.probability))
    return found


def _asks_kind(question: Shape) -> bool:
    """What a thing is, or which country it is from, its own page does say."""
    kind = re.fullmatch(rf"(?:Is|Was) {NAME} (?:an? (?:[\w-]+ ){{0,2}}[\w-]+|(\w+)|({NAME}))\W*", question.text)
    return kind is not None and (kind.lastindex is None or is_nationality(kind[1] or question.names[-1]))


def _is_raised(shelf: Shelf, question: Shape, found: Finding) -> bool:
    """A page that never touches on a matter doesn't deny it."""
    words = [word for word in question.content_words() if word not in ("located", "situated")]
    if not words or re.search(rf"{NAME} an? ", question.text) or countries_in(question.text):
        return True
    text = folded(" ".join(shelf.passages[place.passage].text for place in found.evidence))
    return any(f" {word[:4]}" in f" {text}" for word in words)


def chance_of_yes(found: Finding) -> float:
    """Given that the text answers at all."""
    yes, total = (sum(o.probability for o in found.options if o.text in texts) for texts in (["yes"], YES_NO))
    return yes / total if total else 0.5


def _lies_in_country(shelf: Shelf, name: str, country: str) -> Plan:
    found = yield from ask_where(shelf, Shape(f"Which country is {NAME} in?", (name,)), name)
    if found.is_silent or not countries_in(found.text):
        return NOTHING
    return verdict(YES_NO if country in countries_in(found.text) else YES_NO[::-1], "matched", found)


def _lies_in(shelf: Shelf, name: str, area: str) -> Plan:
    """Yes, if going from each place to the one around it reaches the area. Else it says nothing."""
    so_far = None
    for _ in range(MOST_ENCLOSING):
        step = yield from read(shelf, Shape(f"Which place is {NAME} in?", (name,)), shelf.pages_of(name), name, 1)
        if step.is_silent:
            break
        so_far, name = step.after(so_far) if so_far else step, step.text
        if f" {key_of(area)} " in f" {folded(name)} ":
            chance = sum(option.probability for option in so_far.options if key_of(area) in folded(option.text))
            return Finding([Option("yes", chance, None)], 0.0, so_far.evidence, "polar", len(so_far.evidence) > 1)
    return NOTHING


def _conjunction(first: Finding, second: Finding) -> Finding:
    known = [found for found in (first, second) if not found.is_silent]
    if len(known) < 2 and not any(found.text == "no" for found in known):
        return NOTHING
    yes = min(map(chance_of_yes, known))
    options = sorted([Option("yes", yes, None), Option("no", 1 - yes, None)], key=lambda option: -option.probability)
    return Finding(options, 0.0, tuple(place for found in known for place in found.evidence), "polar", inferred=True)
