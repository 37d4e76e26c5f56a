"""CSV and TSV, as programs and spreadsheets save them."""

import contextlib
import csv
import io
import itertools
from collections.abc import Iterator, Sequence
from typing import TextIO

from qagn.errors import InputError
from qagn.records.files import StrPath, decompressed, display_name, open_bytes

_DELIMITERS = "\t,;|"
_LINES_ABOVE_HEADER = 20


@contextlib.contextmanager
def open_text(path: StrPath) -> Iterator[TextIO]:
    name = display_name(path)
    with open_bytes(path) as file, decompressed(file, name) as stream:
        try:
            yield io.TextIOWrapper(stream, "utf-8-sig", newline="")
        except UnicodeDecodeError as error:
            raise InputError(f"{name}: the file is not UTF-8; save it as UTF-8 (in Excel: CSV UTF-8)") from error


def read_table(path: StrPath, columns: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row's line, and its cells in these columns. The header names them, and so shows what separates them."""
    name = display_name(path)
    with open_text(path) as lines:
        header_line, delimiter, header = _find_header(lines, columns, name)
        places = [header.index(column) for column in columns]
        for number, cells in _rows(lines, delimiter, header_line, name):
            if cells[0].lower() == header[0] and [cell.lower() for cell in cells] == header:
                continue
            if any(cells[len(header) :]):
                cause = f'more cells than the header has; quote a cell that holds "{delimiter}"'
                raise InputError(f"{name}:{number}: {cause}")
            yield number, [cells[place] if place < len(cells) else "" for place in places]


def rows_of(lines: Iterator[str], name: str) -> Iterator[tuple[int, list[str]]]:
    """The rows of a table that may have no header. Its first line shows what separates the cells."""
    blank, first = next(((number, line) for number, line in enumerate(lines) if line.strip()), (0, ""))
    delimiter = next((delimiter for delimiter in _DELIMITERS if first.count(delimiter) >= 2), "\t")
    return _rows(itertools.chain([first], lines), delimiter, blank, name)


def _find_header(lines: Iterator[str], columns: Sequence[str], name: str) -> tuple[int, str, list[str]]:
    for number, line in enumerate(itertools.islice(lines, _LINES_ABOVE_HEADER), 1):
        for delimiter in _DELIMITERS:
            header = [cell.strip().strip('"').strip().lower() for cell in line.split(delimiter)]
            if set(columns) <= set(header):
                return number, delimiter, header
    raise InputError(f"{name}:1: no header that names the columns {', '.join(columns[:-1])} and {columns[-1]}")


def _rows(lines: Iterator[str], delimiter: str, lines_before: int, name: str) -> Iterator[tuple[int, list[str]]]:
    """Those that aren't blank, with their cells' spaces tidied."""
    for number, cells in _tab_rows(lines) if delimiter == "\t" else _csv_rows(lines, delimiter, lines_before, name):
        if any(cells := [" ".join(cell.split()) for cell in cells]):
            yield lines_before + number, cells


def _tab_rows(lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    """Spreadsheets quote cells in TSV, but programs don't: "Weird Al" Yankovic."""
    for number, line in enumerate(lines, 1):
        try:
            yield number, next(csv.reader([line], delimiter="\t", strict=True)) if '"' in line else line.split("\t")
        except csv.Error:
            yield number, line.split("\t")


def _csv_rows(lines: Iterator[str], delimiter: str, lines_before: int, name: str) -> Iterator[tuple[int, list[str]]]:
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        yield from ((rows.line_num, cells) for cells in rows)
    except csv.Error as error:
        raise InputError(f"{name}:{lines_before + rows.line_num}: not valid CSV: {error}") from error
