"""The file that lists every blank, with its answer and what that rests on."""

import codecs
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from qagn.records.cells import write_cells
from qagn.records.files import StrPath
from qagn.records.formats import Format, output_format
from qagn.records.writer import open_output, write_records
from qagn.sheets.layout import Layout
from qagn.sheets.sheet import Finding, Sheet, cell_name

_COLUMNS = ("cell", "subject", "column", "answer", "probability", "basis", "sentence", "document", "note")


def evidence_format(path: StrPath) -> Format:
    return output_format(path, Format.CSV, Format.TSV, Format.JSON_LINES)


def write_evidence(
    findings: Iterable[Finding], sheet: Sheet, layout: Layout, path: StrPath, *, decimal_comma: bool
) -> None:
    """A CSV follows the sheet's own conventions, so that the same spreadsheet opens it."""
    form = evidence_format(path)

    def lines() -> Iterator[list[Any]]:
        for row, column, answer, probability, *rest in findings:
            commas = decimal_comma and form is not Format.JSON_LINES and probability is not None
            shown = f"{probability:f}".replace(".", ",") if commas else probability
            yield [
                cell_name(row, column),
                sheet.rows[row][layout.subject],
                layout.headings[column],
                answer,
                shown,
                *rest,
            ]

    if form is Format.JSON_LINES:
        write_records((dict(zip(_COLUMNS, line, strict=True)) for line in lines()), path)
        return
    delimiter = "\t" if form is Format.TSV else ";" if sheet.delimiter == ";" else ","
    with open_output(path) as file:
        file.write(codecs.BOM_UTF8 * sheet.has_bom)
        write_cells(itertools.chain([_COLUMNS], lines()), file, delimiter)
