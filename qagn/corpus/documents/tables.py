"""What a table says, and of what: each of its rows, each of its columns, or the page that it is on."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from qagn.corpus.documents.blocks import Table, Text, joined
from qagn.corpus.documents.statements import has_value, is_label

_KEY_HEADERS = frozenset(("key", "field", "property", "attribute", "fact", "spec", "specification", "feature"))
_VALUE_HEADERS = frozenset(("", "value", "values", "detail", "details", "info", "information", "data"))
_NAME_HEADERS = frozenset(("name", "full name", "title"))
_COUNTER_HEADERS = frozenset(("#", "no", "no.", "nr", "nr.", "row", "index", "rank", "id", ""))
_NUMBER = re.compile(r"[\d\s.,:/#\u2013-]+")

_Row = Sequence[Text]


class Entry(NamedTuple):
    """What a table says of one thing."""

    subject: Text | None  # None for the page itself
    kind: str  # the header over the subject
    group: str  # the row across the table that it comes under
    pairs: list[tuple[str, Text]]


def entries_of(table: Table) -> Iterator[Entry]:
    rows = [row for row in table.rows if any(cell.words for cell in row)]
    kept = [column for column in range(len(table.rows[0])) if any(row[column].words for row in rows)] if rows else []
    rows = [[row[column] for column in kept] for row in rows]
    full = [row for row in rows if not _is_banner(row)]
    has_empty_header = all(cell.bold and not cell.words for cell in table.rows[0])
    if not full:
        yield Entry(None, "", "", [("", row[0]) for row in rows])
    elif _is_label_value(full, has_empty_header):
        yield Entry(None, "", "", list(_label_value_pairs(full)))
    elif has_empty_header or _is_data(full[0]):
        yield from (_row_entry(row, [""] * len(row), [0], "") for row in full)
    elif _has_subjects_on_top(full):
        yield from _row_entries(list(zip(*full, strict=True)))
    else:
        yield from _row_entries(rows)


def _is_banner(row: _Row) -> bool:
    """One cell across the whole table."""
    return all(cell is row[0] for cell in row)


def _is_data(row: _Row) -> bool:
    """True of a first row that is no header."""
    has_header_cell = any(cell.bold or is_label(cell.words) for cell in row)
    return not has_header_cell and any(_NUMBER.fullmatch(cell.words) for cell in row[1:])


def _header(cell: Text) -> str:
    return cell.words.lower().strip(": ")


def _is_label_value(rows: list[list[Text]], has_empty_header: bool) -> bool:
    """As in an infobox: a label and then its value, once or twice a row."""
    first, width = rows[0], len(rows[0])
    marked = [[cell.bold or cell.words.endswith(":") for cell in row] for row in rows]
    if width in (2, 4) and all(row[0] and not any(row[1::2]) for row in marked) and (width == 2 or marked[0][2]):
        return True
    if width != 2:
        return False
    if _is_label_value_header(first) or has_empty_header:
        return True
    if is_label(first[1].words):
        return False
    # Markdown has no table without a header, so people put the first pair there.
    labels = sum(is_label(row[0].words) or row[0].words.endswith(":") for row in rows[1:])
    return not first[1].bold or 2 * labels >= len(rows) - 1 or (all(row[0] for row in marked) and labels > 0)


def _is_label_value_header(row: _Row) -> bool:
    if not row[1].bold:
        return _header(row[0]) in _KEY_HEADERS and _header(row[1]) in _VALUE_HEADERS
    return _header(row[0]) in _KEY_HEADERS or _header(row[1]) in _VALUE_HEADERS


def _label_value_pairs(rows: list[list[Text]]) -> Iterator[tuple[str, Text]]:
    first = rows[0]
    is_header = len(rows) > 1 and (_is_label_value_header(first) or not first[0].words or not first[1].words)
    for row in rows[is_header:]:
        for label, value in zip(row[::2], row[1::2], strict=True):
            if has_value(value) and value is not label:
                yield label.words, value


def _has_subjects_on_top(rows: list[list[Text]]) -> bool:
    """A comparison, with a column for each thing and a row for each property."""
    corner, *top = rows[0]
    labels_on_top = sum(is_label(cell.words) or _header(cell) in _VALUE_HEADERS | {"default", "notes"} for cell in top)
    if labels_on_top or len(rows) < 2:
        return False
    labels_on_left = sum(is_label(row[0].words) for row in rows[1:])
    return _header(corner) in _KEY_HEADERS or labels_on_left > (0 if not corner.words else (len(rows) - 1) / 2)


def _row_entries(rows: Sequence[_Row]) -> Iterator[Entry]:
    top = next(number for number, row in enumerate(rows) if not _is_banner(row) or number == len(rows) - 1)
    below = rows[top + 1] if top + 2 < len(rows) else ()
    depth = 2 if _has_merged_cells(rows[top]) and below and all(cell.bold or not cell.words for cell in below) else 1
    columns = zip(*rows[top : top + depth], strict=True)
    headers = [" ".join(dict.fromkeys(cell.words for cell in column if cell.words)) for column in columns]
    body = [*rows[:top], *rows[top + depth :]]
    naming = _naming_columns(headers, [row for row in body if not _is_banner(row)])
    group = ""
    for row in body:
        if _is_banner(row):
            group = row[0].words
        elif [cell.words for cell in row] != headers:  # a printed table repeats them
            yield _row_entry(row, headers, naming, group)


def _has_merged_cells(row: _Row) -> bool:
    return len(set(map(id, row))) < len(row)


def _naming_columns(headers: list[str], rows: list[_Row]) -> list[int]:
    names = [header.lower() for header in headers]
    for family_name in ("last name", "surname"):
        if "first name" in names and family_name in names:
            return [names.index("first name"), names.index(family_name)]
    named = [column for column, name in enumerate(names) if name in _NAME_HEADERS]
    if named and (names[named[0]] != "title" or names[0] in _COUNTER_HEADERS):
        return named[:1]
    is_numeric = all(_NUMBER.fullmatch(row[0].words) or len(row[0].words) <= 1 for row in rows)
    return [1] if len(names) > 1 and is_numeric and names[0] in _COUNTER_HEADERS else [0]


def _row_entry(row: _Row, headers: list[str], naming: list[int], group: str) -> Entry:
    filled = [column for column, cell in enumerate(row) if has_value(cell)]
    # A row with no name is never given its neighbour's: it goes by its first cell that has a value.
    naming = [column for column in naming if column in filled] or filled[:1] or naming
    subject = joined([row[column] for column in naming], " ")
    kind = headers[naming[0]] if len(naming) == 1 else ""
    if kind and (_NUMBER.fullmatch(subject.words) or len(subject.words) == 1):
        subject, kind = Text(f"{kind} {subject.words}", subject.links), ""  # "Room 12"
    return Entry(subject, kind, group, [(headers[column], row[column]) for column in filled if column not in naming])
