"""A worksheet of an .xlsx workbook, through the `xlsx` extra."""

import contextlib
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from qagn.errors import InputError, QagnError, import_extra
from qagn.records.files import StrPath, display_name, open_bytes
from qagn.records.values import as_text
from qagn.sheets.sheet import Finding, cell_at, cell_name

_MARK = "FFFFF2CC"  # pale yellow
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,10})(?:\.[0-9]{1,4})?")  # within a spreadsheet's 15 digits
_MOST_IN_A_COMMENT = 2000
# What openpyxl would drop without a word: by the names of the workbook's parts, and by elements in its drawings.
_LOST_PARTS = {
    "xl/slicers/": "slicers",
    "xl/threadedComments/": "threaded comments",
    "xl/ctrlProps/": "form controls",
    "xl/activeX/": "form controls",
    "xl/embeddings/": "embedded objects",
    "xl/connections.xml": "data connections",
    "xl/richData/": "pictures or data types in cells",
    "xl/metadata.xml": "spilling formulas",
    "xl/vbaProject.bin": "macros",
}
_SHAPE = re.compile(rb"<(?:\w+:)?(?:sp|cxnSp)[ >]")


class Workbook:
    delimiter, has_bom = ",", True

    def __init__(self, path: StrPath, worksheet: str | None) -> None:
        """With no `worksheet`, the one that the workbook opens on."""
        self._openpyxl, self.name = import_extra("openpyxl", "xlsx"), display_name(path)
        import_extra("PIL", "xlsx")  # without it, openpyxl drops pictures
        with open_bytes(path) as file:
            content = file.read()
        with self._reading() as dropped:
            self._book = self._openpyxl.load_workbook(io.BytesIO(content), rich_text=True)
            self._refuse_losses(content, [str(warning.message) for warning in dropped])
            self._sheet = self._choose(worksheet)
            # A second reading gives the formulas' last results, and makes no cells of empty space.
            results = self._openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            values = results[self._sheet.title]
            values.reset_dimensions()
            self._values = list(values.iter_rows(values_only=True))
        self.rows = [["" if value is None else as_text(value).strip() for value in row] for row in self._values]

    def place(self, row: int) -> str:
        return f"{self.name}:{row + 1}"

    def check(self, header: int, subject: int) -> None:
        """A program that writes a formula leaves no result, and a subject is then unknown."""
        for row in range(header, len(self.rows)):
            has_no_value = subject < len(self._values[row]) and self._values[row][subject] is None
            if has_no_value and self._cell(row, subject).data_type == "f" and not self._has_results(subject):
                cause = "holds a formula with no saved result; open the workbook in a spreadsheet, and save it"
                raise InputError(f"{self.place(row)}: {cell_name(row, subject)} {cause}")

    def _has_results(self, column: int) -> bool:
        filled = (row for row, cells in enumerate(self.rows) if cell_at(cells, column))
        return any(self._cell(row, column).data_type == "f" for row in filled)

    def is_free(self, row: int, column: int) -> bool:
        """A formula that shows nothing is no blank, and neither is the hidden part of a merged cell."""
        cell = self._cell(row, column)
        return cell.data_type != "f" and not isinstance(cell, self._openpyxl.cell.MergedCell)

    def write(self, findings: Iterable[Finding], file: BinaryIO) -> None:
        openpyxl = self._openpyxl
        mark, illegal = openpyxl.styles.PatternFill("solid", _MARK), openpyxl.cell.cell.ILLEGAL_CHARACTERS_RE
        numeric = {column for row in self._values for column, value in enumerate(row) if type(value) in (int, float)}
        for finding in findings:
            cell, answer = self._cell(finding.row, finding.column), illegal.sub(" ", finding.answer)
            if finding.column in numeric and _NUMBER.fullmatch(answer) and not _rescales(cell):
                cell.value = float(answer) if "." in answer else int(answer)
            else:
                cell.value = answer
                cell.data_type, cell.quotePrefix = "s", True  # it stays text, also once it is edited
            earlier = f"{cell.comment.text}\n\n" if cell.comment else ""
            text = earlier + illegal.sub(" ", _evidence_of(finding))[:_MOST_IN_A_COMMENT]
            cell.fill, cell.comment = mark, openpyxl.comments.Comment(text, "qagn", height=160, width=360)
        self._book.save(file)

    def _cell(self, row: int, column: int) -> Any:
        return self._sheet.cell(row + 1, column + 1)

    def _choose(self, worksheet: str | None) -> Any:
        sheets = {sheet.title: sheet for sheet in self._book.worksheets}
        if (title := worksheet or self._book.active.title) not in sheets:
            raise InputError(f"{self.name}: no worksheet {title!r}; name one with --worksheet: {', '.join(sheets)}")
        return sheets[title]

    def _refuse_losses(self, content: bytes, warned: list[str]) -> None:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = archive.namelist()
            lost = {label for start, label in _LOST_PARTS.items() for part in parts if part.startswith(start)}
            drawings = (part for part in parts if re.fullmatch(r"xl/drawings/[^/]*\.xml", part))
            lost |= {"shapes" for part in drawings if _SHAPE.search(archive.read(part))}
        extensions = (re.match(r"(.*) extension is not supported", message) for message in warned)
        lost |= {f"extended {found[1].lower()}" for found in extensions if found and found[1] != "Unknown"}
        lost |= {"a picture or chart of a rare kind" for message in warned if re.search("image|chart", message)}
        if lost:
            remedy = "fill a copy without them, or the worksheet saved as CSV"
            raise InputError(f"{self.name}: it has {', '.join(sorted(lost))}, which would be lost; {remedy}")

    @contextlib.contextmanager
    def _reading(self) -> Iterator[list[warnings.WarningMessage]]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                yield caught
            except (QagnError, MemoryError):
                raise
            except Exception as error:  # openpyxl has no error of its own for a damaged file
                raise InputError(f"{self.name}: not an .xlsx workbook, or a damaged one ({error})") from error


def _rescales(cell: Any) -> bool:
    """Whether the cell's format would show a number as something else: a date, a percentage or text."""
    return bool(cell.is_date) or "%" in cell.number_format or cell.number_format == "@"


def _evidence_of(finding: Finding) -> str:
    lines = [f"qagn: {finding.basis}, probability {finding.probability:.2f}", finding.document, finding.sentence]
    return "\n".join(filter(None, lines))
