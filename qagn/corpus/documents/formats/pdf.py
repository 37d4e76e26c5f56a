"""PDF, through the `documents` extra. It has only placed letters, so its structure is read from sizes and gaps."""

import io
import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from qagn.corpus.documents.blocks import Block, Heading, Items, Page, Paragraph, Table, Text, tidy, unwrapped
from qagn.corpus.documents.formats.plain import BULLET, lines_as_blocks, rejoined, vocabulary_of
from qagn.errors import InputError, import_extra

_MARGIN = 0.11  # of a sheet's height, where running headers and page numbers are
_PAGE_NUMBER = re.compile(r"(page )?\W*\d+( ?(of|/) ?\d+)?\W*", re.IGNORECASE)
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
    links: tuple[str, ...]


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
    blocks = _joined_across_sheets(_blocks(_without_running_lines([part for parts in sheets for part in parts])))
    return Page(blocks, faults=[f"these pages have no text, and may be scans: {empty}"] if empty else [])


def _read_sheet(sheet: Any) -> Iterator[_Line | Table]:
    """In the order in which the text was written into the file, which keeps columns apart."""
    tables = [table for table in sheet.find_tables() if len(table.columns) > 1]
    unread = dict(enumerate(tables))
    words = sheet.extract_words(use_text_flow=True, x_tolerance_ratio=0.15, return_chars=True)
    links = sheet.hyperlinks
    line: list[dict[str, Any]] = []
    for word in words:
        within = next((number for number, table in enumerate(tables) if _is_inside(word, table.bbox)), None)
        if line and (within is not None or abs(word["bottom"] - line[-1]["bottom"]) > word["height"] * 0.6):
            yield _line(line, sheet, links)
            line = []
        if within is None:
            line.append(word)
        elif within in unread:
            yield _table(unread.pop(within), words)
    if line:
        yield _line(line, sheet, links)
    sheet.close()  # frees its letters


def _is_inside(word: dict[str, Any], box: tuple[float, float, float, float]) -> bool:
    left, top, right, bottom = box
    return bool(left <= (word["x0"] + word["x1"]) / 2 < right and top <= (word["top"] + word["bottom"]) / 2 < bottom)


def _is_bold(words: list[dict[str, Any]]) -> bool:
    return bool(words) and all("bold" in str(word["chars"][0]["fontname"]).lower() for word in words)


def _line(words: list[dict[str, Any]], sheet: Any, links: list[dict[str, Any]]) -> _Line:
    top, size = words[0]["top"], Counter(round(word["height"]) for word in words).most_common(1)[0][0]
    boxes = ((link["uri"], (link["x0"], link["top"], link["x1"], link["bottom"])) for link in links)
    addresses = tuple(address for address, box in boxes if any(_is_inside(word, box) for word in words))
    in_margin = not _MARGIN < (top + size / 2) / sheet.height < 1 - _MARGIN
    text, width = " ".join(word["text"] for word in words), words[-1]["x1"] - words[0]["x0"]
    return _Line(text, sheet.page_number, top, width, size, _is_bold(words), in_margin, addresses)


def _table(table: Any, words: list[dict[str, Any]]) -> Table:
    cells: dict[tuple[float, ...], Text] = {}
    for box in table.cells:
        inside = [word for word in words if _is_inside(word, box)]
        lines = itertools.groupby(inside, lambda word: round(word["bottom"]))
        text = unwrapped([Text(tidy(" ".join(word["text"] for word in line))) for _, line in lines])
        cells[box] = Text(text.words, bold=_is_bold(inside))
    lefts, tops = (sorted({box[side] for box in cells}) for side in (0, 1))
    rows = [[Text("") for _ in lefts] for _ in tops]
    for (left, top, right, bottom), text in cells.items():
        for row in (row for row, at in zip(rows, tops, strict=True) if top <= at < bottom):
            row[:] = [text if left <= at < right else cell for cell, at in zip(row, lefts, strict=True)]
    return Table(rows)


def _without_running_lines(parts: list[_Line | Table]) -> list[_Line | Table]:
    """Less page numbers, and whatever stands at one place in the margin of several sheets."""

    def form(line: _Line) -> tuple[str, int]:
        return re.sub(r"\d+", "0", line.words) if len(line.words.split()) <= 12 else line.words, round(line.top)

    marginal = [part for part in parts if isinstance(part, _Line) and part.in_margin]
    counts, sheets = Counter(map(form, marginal)), max((line.sheet for line in marginal), default=0)
    largest = max((part.size for part in parts if isinstance(part, _Line)), default=0)
    smallest = min((part.size for part in parts if isinstance(part, _Line)), default=0)
    running = {
        line
        for line in marginal
        if _PAGE_NUMBER.fullmatch(line.words)
        or (counts[form(line)] >= max(2, sheets // 3) and not line.size == largest > smallest)
    }
    return [part for part in parts if isinstance(part, Table) or part not in running]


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


def _joined_across_sheets(blocks: Iterator[Block]) -> list[Block]:
    """A table that runs on to the next sheet has its header on the first."""
    kept: list[Block] = []
    for block in blocks:
        last = kept[-1] if kept else None
        if isinstance(block, Table) and isinstance(last, Table) and len(block.rows[0]) == len(last.rows[0]):
            has_own_header = all(cell.bold for cell in block.rows[0]) and block.rows[0] != last.rows[0]
            if not has_own_header:
                last.rows += block.rows
                continue
        kept.append(block)
    return kept
