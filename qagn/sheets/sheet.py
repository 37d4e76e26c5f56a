"""What every kind of sheet is."""

from collections.abc import Iterable
from typing import BinaryIO, NamedTuple, Protocol


class Finding(NamedTuple):
    """What became of one blank. Rows and columns count from 0."""

    row: int
    column: int
    answer: str | None  # as it goes into the cell
    probability: float | None = None
    basis: str | None = "none"
    sentence: str | None = None
    document: str | None = None
    note: str | None = None  # why the documents weren't read for it


class Sheet(Protocol):
    name: str
    rows: list[list[str]]  # each cell's text, without the spaces around it. Rows differ in length
    delimiter: str
    has_bom: bool  # whether a CSV that goes with it should open with a byte order mark, as Excel needs

    def place(self, row: int) -> str:
        """For messages: "file:line"."""

    def check(self, header: int, subject: int) -> None:
        """Raises InputError if the rows below the header can't be trusted to line up with it."""

    def is_free(self, row: int, column: int) -> bool:
        """Whether a cell with no text may be filled."""

    def write(self, findings: Iterable[Finding], file: BinaryIO) -> None:
        """The sheet, with these answers in it."""


def cell_at(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def cell_name(row: int, column: int) -> str:
    """As spreadsheets call it, such as B2."""
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"{letters}{row + 1}"
