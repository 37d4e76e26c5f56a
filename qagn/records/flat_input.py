"""Records from CSV or TSV, one a row, and rows that qagn wrote so."""

import ast
import contextlib
import json
import os
import re
from collections.abc import Iterator
from typing import Any

from qagn.errors import InputError
from qagn.records.cells import as_given
from qagn.records.entries import ENCODER, EXTRA_CELLS, Entry
from qagn.records.files import StrPath, decompressed, display_name, open_bytes
from qagn.records.record import ANSWER_FIELDS
from qagn.records.supports import SUPPORT_FIELDS
from qagn.records.tables import DELIMITERS, find_header, open_text, raw_rows

_NAME = re.compile(r".*\.(?:csv|tsv|tab)(?:\.gz)?", re.IGNORECASE | re.DOTALL)
_SHORT_LISTS = {"candidates", "answer_aliases", "supporting_documents", *ANSWER_FIELDS} - {"answer"}
_FIELDS = {"id", "_id", "query", "question", "answer", "type", *_SHORT_LISTS, *SUPPORT_FIELDS}
_TYPED_IN_ROWS = ("probability", "seen_in_training", "line")
# NumPy prints an array of strings with no commas, which Python would read as one string.
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")


def is_flat(path: StrPath) -> bool:
    """By its name, unless it holds JSON."""
    if not _NAME.fullmatch(os.fspath(path)) or not os.path.isfile(path):
        return False
    with open_bytes(path) as file, decompressed(file, display_name(path)) as stream:
        return stream.read(1024).removeprefix(b"\xef\xbb\xbf").lstrip()[:1] not in b"{["


def read_flat(path: StrPath) -> Iterator[Entry]:
    name = display_name(path)
    with open_text(path) as lines:
        above, delimiter, header, rest = find_header(lines, _is_header, 1, name, "a query or a question column")
        if len(header) == 1:  # a comma in a question is then no separator
            delimiter = "\t"
        columns = [heading.lower() if heading.lower() in _FIELDS else heading for heading in header]
        if repeated := [column for column in columns if column in _FIELDS and columns.count(column) > 1]:
            raise InputError(f"{name}:{above + 1}: the header names two columns {repeated[0]}; rename one")
        are_rows = {"id", "answer", "basis", "error"} <= set(columns)
        for line, cells in raw_rows(rest, delimiter, len(header), above, name):
            cells = [cell.strip() for cell in cells]
            if line == above + 1 or not any(cells) or cells == header:  # the header repeats where files were joined
                continue
            cells += [""] * (len(header) - len(cells))
            read = _row_value if are_rows else _record_value
            fields = {column: read(column, cell) for column, cell in zip(columns, cells, strict=False) if column}
            # As written too, for --keep.
            fields |= {heading: fields[column] for heading, column in zip(header, columns, strict=True) if column}
            yield Entry(ENCODER.encode(fields), line, EXTRA_CELLS if any(cells[len(header) :]) else 0, name)


def _is_header(cells: list[str]) -> bool:
    is_whole = len(cells) > 1 or not set(cells[0]) & set(DELIMITERS)
    return is_whole and bool({"query", "question"} & set(cells) or {"id", "answer"} <= set(cells))


def _row_value(column: str, cell: str) -> Any:
    if cell and column in _TYPED_IN_ROWS:
        with contextlib.suppress(ValueError):
            return json.loads(cell.lower().replace(",", "."))
    return as_given(cell) or None


def _record_value(column: str, cell: str) -> Any:
    """Text stays text, so an id keeps its leading zeros. A list is saved as JSON, as pandas prints one, or as a|b."""
    if not cell:
        return None
    if cell[0] in "[{" and (column in _SHORT_LISTS or column in SUPPORT_FIELDS):
        with contextlib.suppress(ValueError, RecursionError):
            return _checked(json.loads(cell))
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            only_strings = not _QUOTED.sub("", cell).strip("[] \r\n")
            return _checked(
                list(map(ast.literal_eval, _QUOTED.findall(cell))) if only_strings else ast.literal_eval(cell)
            )
    return [part.strip() for part in cell.split("|")] if column in _SHORT_LISTS and "|" in cell else cell


def _checked(value: Any) -> Any:
    """Raises ValueError for half of a surrogate pair."""
    ENCODER.encode(value)
    return value
