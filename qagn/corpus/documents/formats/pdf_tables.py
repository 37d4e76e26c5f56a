"""The tables of a PDF: those drawn with lines, and those made only by setting words in columns."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from qagn.corpus.documents.blocks import Block, Table, Text, tidy, unwrapped

Box = tuple[float, float, float, float]  # left, top, right, bottom
_COLUMN_GAP = 1.3  # in font sizes; justified text has less between its words
_MARKER = re.compile(r"\W|o|\(?(\d+|[a-z]|[ivx]+)[.)]|\d+(\.\d+)+\.")  # of a list's item, or a clause
_MOST_ROW_STEP = 3.5
_MOST_LINES_IN_CELL = 12


class Run(NamedTuple):
    """A word, or words that stand together on a line."""

    words: str
    left: float
    top: float
    right: float
    size: float
    bold: bool

    def is_inside(self, box: Box) -> bool:
        left, top, right, bottom = box
        return left <= (self.left + self.right) / 2 < right and top <= self.top + self.size / 2 < bottom


def merged(words: Sequence[Run]) -> Run:
    """With the size of the longest, since a bullet or a footnote's mark has another."""
    longest = max(words, key=lambda word: len(word.words))
    text, bold = " ".join(word.words for word in words), all(word.bold for word in words)
    return Run(text, words[0].left, longest.top, words[-1].right, longest.size, bold)


def lines_of(words: Iterable[Run]) -> Iterator[list[Run]]:
    line: list[Run] = []
    for word in words:
        if line and abs(word.top - line[-1].top) > 0.6 * max(word.size, line[-1].size):
            yield line
            line = []
        line.append(word)
    if line:
        yield line


def ruled_table(boxes: list[Box], words: list[Run]) -> Table:
    lefts, tops = (sorted({box[side] for box in boxes}) for side in (0, 1))
    rows = [[Text("") for _ in lefts] for _ in tops]
    for box in boxes:
        left, top, right, bottom = box
        text = _cell([merged(line) for line in lines_of(word for word in words if word.is_inside(box))])
        for row in (row for row, at in zip(rows, tops, strict=True) if top <= at < bottom):
            row[:] = [text if left <= at < right else cell for cell, at in zip(row, lefts, strict=True)]
    return Table(rows)


def with_unruled_tables(lines: list[list[Run]]) -> Iterator[Run | Table]:
    """A line with wide gaps starts a table, which lasts while the lines under it keep to its columns."""
    gapped = [_split_at_gaps(line) for line in lines]
    start = 0
    while start < len(lines):
        stop = _table_end(gapped, start)
        if stop > start + 1:
            yield _unruled_table(gapped[start], [run for line in gapped[start:stop] for run in line])
        else:
            yield merged(lines[start])
        start = stop


def joined_across_sheets(blocks: Iterable[Block]) -> list[Block]:
    """A table that runs on to the next sheet has its header on the first, and may be cut in the middle of a row."""
    kept: list[Block] = []
    for block in blocks:
        last = kept[-1] if kept else None
        if not (isinstance(block, Table) and isinstance(last, Table) and _continues(last, block)):
            kept.append(block)
            continue
        rows = block.rows[1:] if block.rows[0] == last.rows[0] else block.rows
        if rows and not rows[0][0].words:
            last.rows[-1] = [unwrapped(halves) for halves in zip(last.rows[-1], rows.pop(0), strict=True)]
        last.rows += rows
    return kept


def _continues(table: Table, below: Table) -> bool:
    has_own_header = all(cell.bold for cell in below.rows[0]) and below.rows[0] != table.rows[0]
    return len(below.rows[0]) == len(table.rows[0]) and not has_own_header


def _cell(lines: list[Run]) -> Text:
    return unwrapped([Text(tidy(line.words), bold=line.bold) for line in lines])


def _split_at_gaps(line: list[Run]) -> list[Run]:
    groups = [line[:1]]
    for before, word in itertools.pairwise(line):
        follows_bullet = before is line[0] and _MARKER.fullmatch(before.words)
        if word.left - before.right > _COLUMN_GAP * word.size and not follows_bullet:
            groups.append([])
        groups[-1].append(word)
    return [merged(group) for group in groups]


def _overlap(run: Run, other: Run) -> float:
    return min(run.right, other.right) - max(run.left, other.left)


def _column(run: Run, header: list[Run]) -> int:
    return max(range(len(header)), key=lambda column: _overlap(run, header[column]))


def _table_end(lines: list[list[Run]], start: int) -> int:
    header, end = lines[start], start + 1
    for number in range(start + 1, len(lines) if len(header) > 1 else 0):
        line, above = lines[number], lines[number - 1]
        crosses_columns = any(sum(_overlap(run, cell) > 0 for cell in header) > 1 for run in line)
        is_far = line[0].top - above[0].top > _MOST_ROW_STEP * line[0].size
        if crosses_columns or is_far or line[0].size > header[0].size + 0.5:
            break
        if _column(line[-1], header) > 0:  # a last line that fills only the first column is prose
            end = number + 1
    return end if any(len(line) > 1 for line in lines[start + 1 : end]) else start + 1


def _unruled_table(header: list[Run], runs: list[Run]) -> Table:
    rows: list[list[list[Run]]] = []
    for number, run in enumerate(runs):
        column = _column(run, header)
        # A cell is written whole before its neighbour, so the way back up shows that it was wrapped.
        is_wrapped = any(later.top < run.top - run.size / 2 for later in runs[number : number + _MOST_LINES_IN_CELL])
        if not rows or (column == 0 and (any(rows[-1][1:]) or not is_wrapped)):
            rows.append([[] for _ in header])
        rows[-1][column].append(run)
    return Table([[_cell(cell) for cell in row] for row in rows])
