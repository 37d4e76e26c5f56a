"""Reads ConceptNet: the official assertions file, or a table of relation, head and tail."""

from array import array
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qagn.errors import InputError
from qagn.graph.columns import Array
from qagn.records.files import StrPath, display_name
from qagn.records.tables import open_text, rows_of

_COLUMNS = ["relation", "head", "tail"]
_MOST_RELATIONS = 500  # ConceptNet has about 50


class ConceptNet(NamedTuple):
    concepts: list[str]  # in alphabetical order, as are the relations
    relations: list[str]
    triples: Array  # [triples, 3] int32: head, relation, tail


def read_conceptnet(path: StrPath) -> ConceptNet:
    concepts: dict[str, int] = {}
    relations: dict[str, int] = {}
    numbers = array("i")
    for relation, head, tail in _triples(path):
        head_number, tail_number = (concepts.setdefault(concept_name(name), len(concepts)) for name in (head, tail))
        numbers.extend((head_number, relations.setdefault(relation, len(relations)), tail_number))
    if not numbers:
        raise InputError(f"{display_name(path)}: it holds no English triples")
    if len(relations) > _MOST_RELATIONS:
        raise InputError(
            f"{display_name(path)}: it has {len(relations):,} relations, so its columns must be in another order; "
            "add a header that names them relation, head and tail"
        )
    triples = np.array(numbers, np.int32).reshape(-1, 3)
    triples[:, ::2], triples[:, 1] = _ranks(concepts)[triples[:, ::2]], _ranks(relations)[triples[:, 1]]
    return ConceptNet(sorted(concepts), sorted(relations), triples)


def concept_name(term: str) -> str:
    """ "/c/en/ice_cream/n" and "Ice cream" are both "ice cream"."""
    return " ".join((term.split("/")[3] if term.startswith("/c/en/") else term).replace("_", " ").lower().split())


def is_english(term: str) -> bool:
    return term.startswith("/c/en/") or not term.startswith(("/c/", "http://", "https://"))


def _triples(path: StrPath) -> Iterator[list[str]]:
    name, order = display_name(path), None
    with open_text(path) as lines:
        for number, cells in rows_of(lines, name):
            if not cells[0].startswith("/") and set(_COLUMNS) <= set(header := [cell.lower() for cell in cells]):
                order = [header.index(column) for column in _COLUMNS]
                continue
            places = [1, 2, 3] if cells[0].startswith("/a/") else order or [0, 1, 2]
            relation, head, tail = (cells[place] if place < len(cells) else "" for place in places)
            if not (relation and head and tail) or (places[0] == 0 and not order and any(cells[3:])):
                raise InputError(f"{name}:{number}: expected a ConceptNet assertion, or a relation, a head and a tail")
            if is_english(head) and is_english(tail):
                yield [relation.removeprefix("/r/"), head, tail]


def _ranks(numbers: dict[str, int]) -> Array:
    return np.argsort([numbers[name] for name in sorted(numbers)])
