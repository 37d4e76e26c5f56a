"""Which row of a sheet is its header, and which column names the things."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from qagn.errors import InputError
from qagn.sheets.sheet import Sheet, cell_at, cell_name

_ROWS_SAMPLED = 40
_NO_THING = re.compile(r"\W*(?:n/a|n\.a|tbd|tbc|unknown|sub-?total|grand total)?\W*", re.IGNORECASE)
_CLOSING_SUM = re.compile(r"(?:totals?|sum|average)\W*", re.IGNORECASE)  # higher up, Total may be the firm


class Layout(NamedTuple):
    header: int
    subject: int
    headings: dict[int, str]  # of the columns to fill


def layout_of(sheet: Sheet, subject: str | None, only: Sequence[str]) -> Layout:
    """`subject` and `only` are headings, in any case. With no `only`, every other column with a heading is filled."""
    sample = list(itertools.islice((row for row, cells in enumerate(sheet.rows) if any(cells)), _ROWS_SAMPLED))
    header = _header_naming(sheet, sample, subject) if subject else _header(sheet, sample)
    column = _column_named(sheet, header, subject) if subject else _first_column(sheet, header)
    sheet.check(header, column)
    wanted = {_column_named(sheet, header, name) for name in only}
    headings = {
        place: " ".join(heading.split())
        for place, heading in enumerate(sheet.rows[header])
        if heading and place != column and (place in wanted or not wanted)
    }
    return Layout(header, column, headings)


def blanks_of(sheet: Sheet, layout: Layout) -> Iterator[tuple[int, int, str]]:
    """Each one's row, column and subject."""
    last = max(row for row, cells in enumerate(sheet.rows) if any(cells))
    for row in range(layout.header + 1, last + 1):
        cells = sheet.rows[row]
        subject = " ".join(cell_at(cells, layout.subject).split())
        names_nothing = _NO_THING.fullmatch(subject) or (row == last and _CLOSING_SUM.fullmatch(subject))
        if not names_nothing and cells != sheet.rows[layout.header]:
            for column in layout.headings:
                if not cell_at(cells, column) and sheet.is_free(row, column):
                    yield row, column, subject


def _header(sheet: Sheet, sample: list[int]) -> int:
    """The first row that heads the columns used below it. What stands above it must look like a title."""
    for place, row in enumerate(sample):
        cells, below = sheet.rows[row], [sheet.rows[later] for later in sample[place + 1 :]]
        headed = _used(cells)
        if len(headed) < 2 and (headed != {1} or not any(0 in _used(each) for each in below)):
            continue
        used = set().union(*map(_used, below))
        unheaded = used - headed - {min(headed) - 1}  # the subjects' own column may have no heading
        has_gaps = len(headed) <= max(headed) - min(headed)
        is_labelled_value = cells[min(headed)].endswith(":") or not all(_has_letters(cells[each]) for each in headed)
        if not unheaded and not cells[min(headed)].endswith(":"):
            return row
        if len(headed) > 2 and len(headed) > len(unheaded) and not has_gaps and not is_labelled_value:
            return row
        stands_apart = below and (sample[place + 1] > row + 1 or len(cells) < len(below[0]))
        if len(headed) > 1 and not is_labelled_value and not stands_apart:
            cause = "can't tell whether this row is the header, as some columns below it have no heading"
            raise InputError(f"{sheet.place(row)}: {cause}; give the heading of the things' column with --subject")
    raise InputError(f"{sheet.name}: no header; expected a row of headings: the things' column, and those to fill")


def _header_naming(sheet: Sheet, sample: list[int], subject: str) -> int:
    for row in sample:
        if len(_used(sheet.rows[row])) > 1 and _plain(subject) in map(_plain, sheet.rows[row]):
            return row
    return _header(sheet, sample)  # so that the message can list its headings


def _column_named(sheet: Sheet, header: int, name: str) -> int:
    headings = sheet.rows[header]
    if _plain(name) not in map(_plain, headings):
        raise InputError(f"{sheet.place(header)}: no column {name!r}; there are {', '.join(filter(None, headings))}")
    return list(map(_plain, headings)).index(_plain(name))


def _first_column(sheet: Sheet, header: int) -> int:
    """An empty margin is passed over, and so are the unheaded row numbers that pandas and R write."""
    body, first = sheet.rows[header + 1 :], min(_used(sheet.rows[header]))
    if first and any(_has_letters(cell_at(cells, first - 1)) for cells in body):
        return first - 1
    names = [name for cells in body if (name := cell_at(cells, first))]
    if names and not any(map(_has_letters, names)):
        cause = f"the first column, from {cell_name(header, first)} down, holds only numbers"
        raise InputError(f"{sheet.place(header)}: {cause}; give the heading of the things' column with --subject")
    return first


def _used(cells: list[str]) -> set[int]:
    return {column for column, cell in enumerate(cells) if cell}


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def _plain(heading: str) -> str:
    return " ".join(heading.casefold().split())
