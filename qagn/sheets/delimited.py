"""A sheet in CSV or TSV. Every character but those of the filled cells is written back as it was read."""

import csv
import itertools
from collections import Counter
from collections.abc import Iterable
from typing import BinaryIO

from qagn.errors import InputError
from qagn.records.cells import cell_text
from qagn.records.files import StrPath, display_name
from qagn.records.tables import csv_rows, open_text, raw_rows
from qagn.sheets.sheet import Finding

_BOM = "\ufeff"
_DELIMITERS = "\t;,|"  # in order of preference: a comma is the likeliest to be part of a value
_LINES_SAMPLED = 200


class DelimitedSheet:
    def __init__(self, path: StrPath) -> None:
        self.name = display_name(path)
        with open_text(path, keep_bom=True) as file:
            lines = list(file) or [""]
        if "\0" in lines[0]:
            raise InputError(f"{self.name}: the file is not UTF-8 text; save it as CSV UTF-8 or as .xlsx")
        self.has_bom, lines[0] = lines[0].startswith(_BOM), lines[0].removeprefix(_BOM)
        self.delimiter, width = _delimiter_of(lines[:_LINES_SAMPLED])
        try:
            parsed = list(csv_rows(iter(lines), self.delimiter, 0, self.name))
        except InputError:
            if self.delimiter != "\t":
                raise
            parsed = list(raw_rows(iter(lines), "\t", width, 0, self.name))  # a program's, whose quotes are only text
        self._lines, self._cells = [line for line, _ in parsed], [cells for _, cells in parsed]
        self._texts = ["".join(lines[a - 1 : b - 1]) for a, b in itertools.pairwise([*self._lines, len(lines) + 1])]
        self.rows = [[cell.strip() for cell in cells] for cells in self._cells]

    def place(self, row: int) -> str:
        return f"{self.name}:{self._lines[row]}"

    def check(self, header: int, subject: int) -> None:
        """A separator within a value, as in Smith, John, moves the rest of its row along."""
        width = len(self.rows[header])
        for row in range(header + 1, len(self.rows)):
            cells = self.rows[row]
            if len(cells) > width and cells[0] != self.rows[header][0] and self._is_shifted(row, width):
                cause = f'more cells than the header has; quote a cell that holds "{self.delimiter}", or add a heading'
                raise InputError(f"{self.place(row)}: {cause}")

    def _is_shifted(self, row: int, width: int) -> bool:
        pieces = self._pieces(row)
        return any(self.rows[row][width:]) or any(piece[:1] == " " and piece.strip() for piece in pieces[1:])

    def is_free(self, row: int, column: int) -> bool:
        return True

    def write(self, findings: Iterable[Finding], file: BinaryIO) -> None:
        texts = self._texts.copy()
        for row, in_row in itertools.groupby(findings, key=lambda finding: finding.row):
            pieces, end = self._pieces(row), texts[row][len(texts[row].rstrip("\r\n")) :]
            quote = all(piece.startswith('"') for piece in pieces)
            for finding in in_row:
                pieces += [""] * (finding.column + 1 - len(pieces))
                pieces[finding.column] = cell_text(finding.answer, self.delimiter, quote=quote)
            texts[row] = self.delimiter.join(pieces) + end
        file.write((_BOM * self.has_bom + "".join(texts)).encode())

    def _pieces(self, row: int) -> list[str]:
        """Each cell as it was written, quotes and all."""
        parts = iter(self._texts[row].rstrip("\r\n").split(self.delimiter))
        sizes = (1 + cell.count(self.delimiter) for cell in self._cells[row])
        return [self.delimiter.join(itertools.islice(parts, size)) for size in sizes]


def _delimiter_of(lines: list[str]) -> tuple[str, int]:
    """The one that cuts the greatest share of the rows into the same number of cells, and that number."""

    def agreement(delimiter: str) -> tuple[float, int]:
        try:
            widths = Counter(len(cells) for cells in csv.reader(lines, delimiter=delimiter) if cells)
        except csv.Error:
            return 0, 1
        return max(((count / widths.total(), width) for width, count in widths.items() if width > 1), default=(0, 1))

    delimiter = max(_DELIMITERS, key=agreement)
    return delimiter, agreement(delimiter)[1]
