"""Follows a question's nested descriptions from the inside out, each answer being the subject of the next hop."""

import re
from collections.abc import Generator
from typing import Any

from qagn.systems.extractor.hops import LEAST_PROBABILITY, NOTHING, Finding, Plan, ask_where, better, read_whole
from qagn.systems.extractor.names import NAME, Shape, key_of, overlap
from qagn.systems.extractor.nesting import innermost_description
from qagn.systems.extractor.shelf import Shelf

_MOST_HOPS = 4
_PLAIN_WORDS = 3  # a question with one name and no more content words than this is one hop
_SURE = {"chain": 0.3, "loose": 0.7}  # above this, the question is not read in one pass as well
_NO_STEP = 0.8  # where a description leads nowhere and is itself this likely an answer, it was no step
# An answer by hops multiplies several probabilities, and wins unless the other is this much likelier.
_FAVOUR = {"chain": 3, "loose": 1}


def _is_plain(question: Shape) -> bool:
    return (
        len(question.names) == 1
        and len(question.content_words()) <= _PLAIN_WORDS
        and not re.search(rf"{NAME}.+\b(?:wh\w+|that)\b", question.text)
    )


def find(shelf: Shelf, question: Shape) -> Plan:
    """By hops where they lead somewhere, and else in one pass."""
    by_hops = yield from follow(shelf, question)
    if by_hops is None:
        if _is_plain(question):
            return (yield from ask_where(shelf, question, question.names[0]))
        return (yield from read_whole(shelf, question))
    if by_hops.is_silent and (regrouped := (yield from follow(shelf, question, keep_possessive=True))):
        by_hops = better(by_hops, regrouped)
    bridges = [shelf.passages[step.passage].text[step.start : step.end] for step in by_hops.steps]
    # In one pass, a reader that lacks the last hop's fact is apt to give a neighbour's.
    reached_a_page = by_hops.route == "chain" and bridges and shelf.pages_of(bridges[-1])
    if by_hops.probability > _SURE[by_hops.route] or reached_a_page:
        return by_hops
    whole = (yield from read_whole(shelf, question))._replace(route="second")
    if not (by_hops.is_silent and whole.probability > _NO_STEP):
        beyond = [option for option in whole.options if not any(overlap(option.text, name) for name in bridges)]
        whole = whole._replace(options=beyond)
    if by_hops.is_silent or whole.is_silent:
        return better(by_hops, whole)
    if key_of(by_hops.text) == key_of(whole.text):
        return by_hops._replace(options=better(by_hops, whole).options, route="agreed")
    return by_hops if _FAVOUR[by_hops.route] * by_hops.probability > whole.probability else whole


def follow(shelf: Shelf, question: Shape, *, keep_possessive: bool = False) -> Generator[Any, Any, Finding | None]:
    """None where nothing is nested. The route is "chain" if every hop was plain, and else "loose"."""
    so_far: Finding | None = None
    all_plain, given = True, {*map(key_of, question.names), *question.content_words()}
    for _ in range(_MOST_HOPS - 1):
        if not (description := innermost_description(question, keep_possessive=keep_possessive and not so_far)):
            break
        all_plain &= _is_plain(description.question)
        step = as_bridge(shelf, (yield from _hop(shelf, description.question, so_far, given)))
        if step.probability < LEAST_PROBABILITY:
            return NOTHING._replace(route="chain" if all_plain else "loose")
        so_far, question = step, question.replaced(description.start, description.end, step.text)
    if so_far is None:
        return None
    last = yield from _hop(shelf, question, so_far, given)
    return last._replace(route="chain" if all_plain and _is_plain(question) else "loose")


def _hop(shelf: Shelf, question: Shape, earlier: Finding | None, given: set[str]) -> Plan:
    if _is_plain(question):
        found = yield from ask_where(shelf, question, question.names[0])
    else:
        found = yield from read_whole(shelf, question, shelf.pages_of(earlier.text)[:1] if earlier else ())
    found = found._replace(options=[option for option in found.options if key_of(option.text) not in given])
    return found.after(earlier) if earlier else found


def as_bridge(shelf: Shelf, step: Finding) -> Finding:
    """Of several likely answers, as for a song's two writers, the one with a page leads on."""
    rivals = [option for option in step.options[:5] if option.probability > step.probability / 5]
    chosen = next((option for option in rivals if shelf.pages_of(option.text)), None)
    if chosen is None:
        return step
    alike = [option for option in step.options if overlap(option.text, chosen.text)]
    return step._replace(options=[chosen._replace(probability=sum(option.probability for option in alike))])
