"""CSV and TSV, as programs and spreadsheets save them."""

import collections
import contextlib
import csv
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TextIO

from qagn.errors import InputError
from qagn.records.files import StrPath, decompressed, display_name, open_bytes

DELIMITERS = "\t,;|"
_LINES_ABOVE_HEADER = 20
_MOST_LINES_IN_A_CELL = 1000
_ENDS_IN_QUOTES = re.compile(r'(?:(?:"(?:[^"]|"")*+"|[^"\t][^\t]*+|)\t)*+"(?:[^"]|"")*+')


@contextlib.contextmanager
def open_text(path: StrPath, *, keep_bom: bool = False) -> Iterator[TextIO]:
    name = display_name(path)
    with open_bytes(path) as file, decompressed(file, name) as stream:
        try:
            yield io.TextIOWrapper(stream, "utf-8" if keep_bom else "utf-8-sig", newline="")
        except UnicodeDecodeError as error:
            raise InputError(f"{name}: the file is not UTF-8; save it as UTF-8 (in Excel: CSV UTF-8)") from error


def read_table(path: StrPath, columns: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row's line, and its cells in these columns. The header names them, and so shows what separates them."""
    name = display_name(path)
    with open_text(path) as lines:
        wanted = f"the columns {', '.join(columns[:-1])} and {columns[-1]}"
        above, delimiter, header, rest = find_header(lines, set(columns).issubset, len(columns), name, wanted)
        header = [cell.lower() for cell in header]
        places = [header.index(column) for column in columns]
        if repeated := [column for column in columns if header.count(column) > 1]:
            raise InputError(f"{name}:{above + 1}: the header names two columns {repeated[0]}; rename one")
        for number, cells in _rows(rest, delimiter, len(header), above, name):
            if cells[0].lower() == header[0] and [cell.lower() for cell in cells] == header:
                continue  # the header, or its repeat where files were joined
            if any(cells[len(header) :]):
                cause = f'more cells than the header has; quote a cell that holds "{delimiter}"'
                raise InputError(f"{name}:{number}: {cause}")
            yield number, [cells[place] if place < len(cells) else "" for place in places]


def rows_of(lines: Iterator[str], name: str) -> Iterator[tuple[int, list[str]]]:
    """The rows of a table that may have no header. Its first line shows what separates the cells."""
    blank, first = next(((number, line) for number, line in enumerate(lines) if line.strip()), (0, ""))
    delimiter = next((delimiter for delimiter in DELIMITERS if first.count(delimiter) >= 2), "\t")
    return _rows(itertools.chain([first], lines), delimiter, first.count(delimiter) + 1, blank, name)


def find_header(
    lines: Iterator[str], fits: Callable[[list[str]], bool], width: int, name: str, wanted: str
) -> tuple[int, str, list[str], Iterator[str]]:
    """The first row whose lower-cased cells fit: how many lines lie above it, its delimiter, its cells, and the lines
    from it on."""
    head = list(itertools.islice(lines, 2 * _LINES_ABOVE_HEADER))  # a wrapped heading spans lines
    for above, delimiter in itertools.product(range(_LINES_ABOVE_HEADER), DELIMITERS):
        with contextlib.suppress(InputError, StopIteration):  # a title needn't be valid CSV
            line, cells = next(_rows(iter(head[above:]), delimiter, width, above, name))
            if fits([cell.lower() for cell in cells]):
                return line - 1, delimiter, cells, itertools.chain(head[line - 1 :], lines)
    raise InputError(f"{name}:1: no header that names {wanted}")


def raw_rows(
    lines: Iterator[str], delimiter: str, width: int, lines_before: int, name: str
) -> Iterator[tuple[int, list[str]]]:
    """Every row, with the line on which it starts. A cell may keep its spaces and the line's end."""
    rows = _tab_rows(lines, width) if delimiter == "\t" else csv_rows(lines, delimiter, lines_before, name)
    return ((lines_before + number, cells) for number, cells in rows)


def _rows(
    lines: Iterator[str], delimiter: str, width: int, lines_before: int, name: str
) -> Iterator[tuple[int, list[str]]]:
    """Those that aren't blank, with the line on which each starts, and their cells' spaces tidied."""
    for number, cells in raw_rows(lines, delimiter, width, lines_before, name):
        if any(cells := [" ".join(cell.split()) for cell in cells]):
            yield number, cells


def _tab_rows(lines: Iterator[str], width: int) -> Iterator[tuple[int, list[str]]]:
    """Spreadsheets quote cells in TSV, but programs don't: "Weird Al" Yankovic."""
    ahead: collections.deque[str] = collections.deque()
    number = 1
    while line := ahead.popleft() if ahead else next(lines, ""):
        row, cells = [line], None
        if '"' in line and _ENDS_IN_QUOTES.fullmatch(line):
            ahead.extend(itertools.islice(lines, max(0, _MOST_LINES_IN_A_CELL - len(ahead))))
            row = _wrapped_row(line, ahead, width)
            for _ in row[1:]:
                ahead.popleft()
        if '"' in line:
            with contextlib.suppress(csv.Error):
                cells = next(csv.reader(row, delimiter="\t", strict=True))
        yield number, cells or line.split("\t")
        number += len(row)


def _wrapped_row(first: str, following: Iterable[str], width: int) -> list[str]:
    """The lines of a row whose first ends inside quotes: that alone, if the quote is only part of a name."""
    reader = csv.reader(itertools.chain([first], following), delimiter="\t", strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return [first]
    row = [first, *itertools.islice(following, reader.line_num - 1)]
    # Two stray quotes, as in the titles "Heroes and 12", would enclose tabs, and stand in lines that are whole rows.
    whole_rows = all(line.count("\t") + 1 >= width for line in (first, row[-1]))
    encloses_tabs = any("\t" in cell for cell in cells)
    return [first] if encloses_tabs and (whole_rows or len(cells) != width) else row


def csv_rows(lines: Iterator[str], delimiter: str, lines_before: int, name: str) -> Iterator[tuple[int, list[str]]]:
    rows, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 1
    try:
        for cells in rows:
            yield start, cells
            start = rows.line_num + 1
    except csv.Error as error:
        cause = "a quote opens a cell and is never closed" if "end of data" in str(error) else error
        raise InputError(f"{name}:{lines_before + start}: not valid CSV: {cause}") from error
