"""Facts: a table of subject, relation and object, as CSV or TSV."""

import csv
import io
import itertools
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from qagn.errors import InputError
from qagn.records.reader import StrPath, decompressed, display_name, open_bytes

_LINES_ABOVE_HEADER = 20


class Fact(NamedTuple):
    subject: str
    relation: str
    object: str


def read_facts(path: StrPath) -> list[Fact]:
    """The distinct facts, in file order. The header names the columns, and so shows what separates them."""
    name = display_name(path)
    with open_bytes(path) as file, decompressed(file, name) as stream:
        try:
            return list(dict.fromkeys(_parse(io.TextIOWrapper(stream, "utf-8-sig", newline=""), name)))
        except UnicodeDecodeError as error:
            raise InputError(f"{name}: the file is not UTF-8; save it as UTF-8 (in Excel: CSV UTF-8)") from error


def relation_key(relation: str) -> str:
    """The relation as a query spells it: "Place of birth" is place_of_birth."""
    return "_".join(unicodedata.normalize("NFKC", relation).lower().split())


def _parse(lines: Iterator[str], name: str) -> Iterator[Fact]:
    header_line, delimiter, header = _find_header(lines, name)
    columns = [header.index(field) for field in Fact._fields]
    for number, cells in _rows(lines, delimiter, header_line, name):
        cells = [" ".join(cell.split()) for cell in cells]
        if not any(cells) or [cell.lower() for cell in cells] == header:
            continue
        if any(cells[len(header) :]):
            raise InputError(f'{name}:{number}: more cells than the header has; quote a cell that holds "{delimiter}"')
        subject, relation, value = values = [cells[column] if column < len(cells) else "" for column in columns]
        if not all(values):
            raise InputError(f"{name}:{number}: the {Fact._fields[values.index('')]} is empty")
        yield Fact(subject, relation_key(relation), value)


def _find_header(lines: Iterator[str], name: str) -> tuple[int, str, list[str]]:
    for number, line in enumerate(itertools.islice(lines, _LINES_ABOVE_HEADER), 1):
        for delimiter in "\t,;|":
            header = [cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)]
            if set(Fact._fields) <= set(header):
                return number, delimiter, header
    raise InputError(f"{name}:1: no header that names the columns subject, relation and object")


def _rows(lines: Iterator[str], delimiter: str, header_line: int, name: str) -> Iterator[tuple[int, list[str]]]:
    if delimiter == "\t":
        # Spreadsheets quote cells in TSV, but programs don't: "Weird Al" Yankovic.
        for number, line in enumerate(lines, header_line + 1):
            try:
                yield number, next(csv.reader([line], delimiter="\t", strict=True), [])
            except csv.Error:
                yield number, line.split("\t")
        return
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        yield from ((header_line + rows.line_num, cells) for cells in rows)
    except csv.Error as error:
        raise InputError(f"{name}:{header_line + rows.line_num}: not valid CSV: {error}") from error
