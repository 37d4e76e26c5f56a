"""Text in a CSV or TSV cell, written so that a spreadsheet doesn't run it as a formula."""

import re
from collections.abc import Iterable
from typing import Any, BinaryIO

from qagn.records.entries import id_text

_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_SIGNED_NUMBER = re.compile(r"[+-][0-9]+(?:[.,][0-9]+)*%?")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')  # a spreadsheet may split at separators other than the file's


def inert(text: str) -> str:
    """An apostrophe goes before what could start a formula. `as_given` undoes it."""
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def as_given(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def cell_text(value: Any, delimiter: str, *, quote: bool = False) -> str:
    """None is an empty cell, and any other value but a string is written as JSON."""
    text = "" if value is None else inert(id_text(value))
    is_number = delimiter != "," and _SIGNED_NUMBER.fullmatch("+" + text.removeprefix("-"))
    if quote or delimiter in text or (_NEEDS_QUOTES.search(text) and not is_number):
        return '"' + text.replace('"', '""') + '"'
    return text


def write_cells(rows: Iterable[Iterable[Any]], file: BinaryIO, delimiter: str) -> None:
    for row in rows:
        file.write(f"{delimiter.join(cell_text(value, delimiter) for value in row)}\n".encode())
