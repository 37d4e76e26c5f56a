"""PDF, through the `documents` extra. It has only placed letters, so its structure is read from sizes and gaps."""

import io
import itertools
import logging
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from qagn.corpus.documents.blocks import Block, Heading, Items, Link, Page, Paragraph, Table, Text, tidy
from qagn.corpus.documents.formats.pdf_tables import (
    Box,
    Run,
    joined_across_sheets,
    lines_of,
    ruled_table,
    with_unruled_tables,
)
from qagn.corpus.documents.formats.plain import BULLET, lines_as_blocks, rejoined, vocabulary_of
from qagn.errors import InputError, import_extra

_MARGIN = 0.11  # of a sheet's height, where running headers and page numbers are
_PAGE_NUMBER = re.compile(r"(page )?\W*\d{1,3}( ?(of|/) ?\d+)?\W*", re.IGNORECASE)
_MOST_HEADING_WORDS = 16

logging.getLogger("pdfminer").addHandler(logging.NullHandler())  # or its warnings about fonts would be printed


class _Line(NamedTuple):
    words: str
    sheet: int
    top: float
    width: float
    size: int
    bold: bool
    in_margin: bool
    links: tuple[Link, ...]


def parse(data: bytes) -> Page:
    pdfplumber = import_extra("pdfplumber", "documents")
    try:
        with pdfplumber.open(io.BytesIO(data)) as pdf:
            sheets = [list(_read_sheet(sheet)) for sheet in pdf.pages]
    except Exception as error:  # a damaged file can fail anywhere in the parser, with any type
        raise InputError(f"the PDF is damaged, or needs a password ({error!r}); save it again") from error
    if not any(sheets):
        raise InputError("the PDF has no text; if it is a scan, run text recognition on it")
    empty = ", ".join(str(number) for number, parts in enumerate(sheets, 1) if not parts)
    blocks = joined_across_sheets(_blocks(_without_running_lines(sheets)))
    return Page(blocks, faults=[f"these pages have no text, and may be scans: {empty}"] if empty else [])


def _read_sheet(sheet: Any) -> Iterator[_Line | Table]:
    """In the order in which the text was written into the file, which keeps columns apart."""
    tables = [table for table in sheet.filter(_is_not_shading).find_tables() if len(table.columns) > 1]
    boxes = [table.bbox for table in tables]
    words = [
        Run(word["text"], word["x0"], word["top"], word["x1"], word["height"], _is_bold(word))
        for word in sheet.extract_words(use_text_flow=True, x_tolerance_ratio=0.15, return_chars=True)
    ]
    links = [(link["uri"], (link["x0"], link["top"], link["x1"], link["bottom"])) for link in sheet.hyperlinks]

    def table_of(word: Run) -> int | None:
        return next((number for number, box in enumerate(boxes) if word.is_inside(box)), None)

    unread = dict(enumerate(tables))
    for number, together in itertools.groupby(words, table_of):
        if number is None:
            for part in with_unruled_tables(list(lines_of(together))):
                yield part if isinstance(part, Table) else _line(part, sheet, links)
        elif number in unread:
            yield ruled_table(unread.pop(number).cells, [word for word in words if word.is_inside(boxes[number])])
    sheet.close()  # frees its letters


def _is_not_shading(drawn: dict[str, Any]) -> bool:
    """Word draws a table's lines as thin rectangles."""
    return drawn["object_type"] != "rect" or drawn["stroke"] or min(drawn["width"], drawn["height"]) < 3


def _is_bold(word: dict[str, Any]) -> bool:
    return "bold" in str(word["chars"][0]["fontname"]).lower()


def _line(run: Run, sheet: Any, links: list[tuple[str, Box]]) -> _Line:
    middle = run.top + run.size / 2
    own = tuple(Link(address) for address, (_, top, _, bottom) in links if top <= middle < bottom)
    in_margin = not _MARGIN < middle / sheet.height < 1 - _MARGIN
    return _Line(run.words, sheet.page_number, run.top, run.right - run.left, round(run.size), run.bold, in_margin, own)


def _without_running_lines(sheets: list[list[_Line | Table]]) -> list[_Line | Table]:
    """Less page numbers, and whatever is repeated at one place in the margin."""

    def form(line: _Line) -> tuple[str, int]:
        return re.sub(rf"\b{line.sheet}\b", "", line.words), round(line.top)

    parts = [part for parts in sheets for part in parts]
    marginal = [line for parts in sheets for line in _set_apart([part for part in parts if isinstance(part, _Line)])]
    counts = Counter(map(form, marginal))
    running = {line for line in marginal if _PAGE_NUMBER.fullmatch(line.words) or counts[form(line)] > 1}
    return [part for part in parts if isinstance(part, Table) or part not in running]


def _set_apart(lines: list[_Line]) -> Iterator[_Line]:
    """A sheet's lines that are in its margin, unless they are its body reaching into it."""
    body = [line for line in lines if not line.in_margin]
    for line in sorted((line for line in lines if line.in_margin), key=lambda line: _distance(line, body)):
        if _distance(line, body) < 1.8 * line.size:
            body.append(line)
        else:
            yield line


def _distance(line: _Line, others: list[_Line]) -> float:
    return min((abs(line.top - other.top) for other in others), default=math.inf)


def _blocks(parts: list[_Line | Table]) -> Iterator[Block]:
    lines = [part for part in parts if isinstance(part, _Line)]
    letters: Counter[int] = Counter()
    for line in lines:
        letters[line.size] += len(line.words)
    body_size = max(letters, key=letters.__getitem__, default=0)
    heading_sizes = sorted((size for size in letters if size > body_size * 1.1), reverse=True)
    vocabulary = vocabulary_of("\n".join(line.words for line in lines))
    for group in _paragraphs(parts, _line_spacing(lines, body_size)):
        if isinstance(group, Table):
            yield group
            continue
        text, first = "\n".join(line.words for line in group), group[0]
        links = tuple(link for line in group for link in line.links)
        is_short = len(text.split()) <= _MOST_HEADING_WORDS and not text.endswith((".", ":", ","))
        if is_short and (first.size in heading_sizes or (first.bold and ":" not in text)):
            level = 1 + (heading_sizes.index(first.size) if first.size in heading_sizes else len(heading_sizes))
            yield Heading(level, Text(tidy(text), links))
            continue
        for block in lines_as_blocks(rejoined(text, vocabulary).strip().split("\n")):
            if isinstance(block, Paragraph):
                block.lines[0] = Text(block.lines[0].words, links)
            elif isinstance(block, Items):
                block.items[0].text = Text(block.items[0].text.words, links)
            yield block


def _line_spacing(lines: list[_Line], body_size: int) -> float:
    """In font sizes. Only a line that ends in mid-sentence is sure to have the rest of its paragraph under it."""
    steps = Counter(
        round((below.top - above.top) / max(body_size, 1), 1)
        for above, below in itertools.pairwise(lines)
        if above.size == body_size and below.top > above.top and below.words[0].islower()
    )
    return steps.most_common(1)[0][0] if steps else 1.2


def _paragraphs(parts: list[_Line | Table], spacing: float) -> Iterator[list[_Line] | Table]:
    group: list[_Line] = []
    for part in parts:
        if group and (isinstance(part, Table) or not _continues(group, part, spacing)):
            yield group
            group = []
        if isinstance(part, Table):
            yield part
        else:
            group.append(part)
    if group:
        yield group


def _continues(group: list[_Line], line: _Line, spacing: float) -> bool:
    last = group[-1]
    if line.size != last.size or (line.bold != last.bold and not line.words[0].islower()):
        return False
    if BULLET.match(line.words) and any(BULLET.match(above.words) for above in group[-8:]):
        return True
    if line.sheet != last.sheet or line.top < last.top:  # a new sheet or column
        is_full = len(group) > 1 and last.width > 0.85 * group[-2].width
        return line.words[0].islower() or (is_full and not last.words.endswith((".", "!", "?", ":")))
    is_last_line = last.width < 0.6 * line.width and not line.words[0].islower()
    return line.top - last.top <= (spacing + 0.2) * last.size and not is_last_line
