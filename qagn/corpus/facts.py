"""Facts: a table of subject, relation and object, as CSV or TSV."""

import functools
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from qagn.errors import InputError
from qagn.records.files import StrPath, display_name
from qagn.records.tables import read_table


class Fact(NamedTuple):
    subject: str
    relation: str
    object: str


def read_facts(path: StrPath) -> list[Fact]:
    """The distinct facts, in file order."""
    if not (facts := list(dict.fromkeys(_facts(path)))):
        raise InputError(f"{display_name(path)}: the table has a header but no facts")
    return facts


@functools.lru_cache(4096)
def relation_key(relation: str) -> str:
    """The relation as a query spells it: "Place of birth" is place_of_birth."""
    return "_".join(unicodedata.normalize("NFKC", relation).lower().split())


def _facts(path: StrPath) -> Iterator[Fact]:
    for number, cells in read_table(path, Fact._fields):
        if not all(cells):
            raise InputError(f"{display_name(path)}:{number}: the {Fact._fields[cells.index('')]} is empty")
        yield Fact(cells[0], relation_key(cells[1]), cells[2])
