"""Chooses the plan that fits a record's question."""

import re

from qagn.records.record import Record
from qagn.systems.extractor import pairs
from qagn.systems.extractor.chains import find, follow
from qagn.systems.extractor.choosing import choose, pick
from qagn.systems.extractor.hops import Plan, ask_where, better
from qagn.systems.extractor.names import NAME, Shape, shape_of
from qagn.systems.extractor.nesting import with_kin_spelled_out
from qagn.systems.extractor.shelf import Shelf
from qagn.systems.extractor.verifying import verify
from qagn.systems.extractor.wording import is_polar, relation_question


def plan_for(record: Record, shelf: Shelf) -> Plan:
    if record.is_english:
        return _answer_question(shelf, with_kin_spelled_out(shape_on(record, shelf)))
    question = relation_question(record.relation.replace(NAME, " "), NAME)
    return _answer_query(shelf, Shape(question, (record.subject,)))


def shape_on(record: Record, shelf: Shelf) -> Shape:
    return shape_of(record.query, [p.title for p in shelf.passages], [p.text for p in shelf.passages])


def _answer_query(shelf: Shelf, question: Shape) -> Plan:
    """The relation may name several hops, as employer_of_spouse does."""
    by_hops = yield from follow(shelf, question)
    if by_hops and (not by_hops.is_silent or by_hops.steps):
        return by_hops
    found = yield from ask_where(shelf, question, question.names[0])
    # "head of state" is one relation and "country of site" is two, which only the text can show.
    split = question._replace(text=re.sub(rf" of (?=[\w ]+ of {NAME})", " of the ", question.text))
    if found.is_silent and split != question and (by_hops := (yield from follow(shelf, split))):
        return better(found, by_hops)
    return found


def _answer_question(shelf: Shelf, question: Shape) -> Plan:
    if is_polar(question.text):
        return (yield from verify(shelf, question))
    picked = yield from pick(shelf, pairs.offered_values(question))
    if not picked.is_silent:
        return picked
    if pair := pairs.alternatives(question):
        return (yield from choose(shelf, question, pair))
    return (yield from find(shelf, question))
