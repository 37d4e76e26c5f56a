"""HTML as blocks. Markdown, reStructuredText and Word files come through here too."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from qagn.corpus.documents.blocks import (
    Block,
    Code,
    Fields,
    Heading,
    Item,
    Items,
    Link,
    Page,
    Paragraph,
    Table,
    Text,
    joined,
    links_of,
    tidy,
    unwrapped,
)
from qagn.corpus.documents.formats.menus import content_of, is_menu, remove_unseen, title_parts
from qagn.corpus.documents.statements import ended, listed
from qagn.errors import InputError

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BOXES = """
    address article aside blockquote body caption center dd details div dt fieldset figcaption figure footer form
    header hgroup hr legend li main p section summary tbody td tfoot th thead tr
"""
_BOX_TAGS = frozenset(_BOXES.split())
_MOST_COLUMNS = 256
_TASK = re.compile(r"\[([ xX])\] ")
_WORD_CHARACTER = re.compile(r"\w")


def parse(data: bytes) -> Page:
    tree = LexborHTMLParser(data, encoding=True)  # the one that the page declares, or else UTF-8
    if b"\0" in tree.raw_html:
        raise InputError("the file is not UTF-8 text; save it as UTF-8")
    tree.raw_html.decode()  # raises where the parser would silently replace letters
    parts = title_parts(tree)
    title, content = content_of(tree)
    blocks = _blocks(content) if content else []
    # Whatever is all links and stands above the page's heading is a menu.
    top = next((n for n, block in enumerate(blocks) if isinstance(block, Heading) and block.level == 1), 0)
    blocks = [block for number, block in enumerate(blocks) if number >= top or not _is_all_links(block)]
    headings = {block.text.words for block in blocks if isinstance(block, Heading)}
    return Page(blocks, title, next((part for part in parts if part in headings), parts[0] if parts else ""))


def blocks_of(html: str) -> list[Block]:
    """Of HTML that was made from another markup, and so has no site around it."""
    tree = LexborHTMLParser(f"<body>{html}")
    remove_unseen(tree)
    return _blocks(tree.body) if tree.body else []


def text_of(blocks: list[Block]) -> Text:
    """The blocks on one line, as in a table's cell."""
    texts: list[Text] = []
    for block in blocks:
        match block:
            case Paragraph(lines):
                texts.append(unwrapped(lines))
            case Heading(_, text) | Code(text):
                texts.append(Text(tidy(text.words), text.links, text.bold))
            case Items(items):
                texts.append(listed([text_of([Paragraph([item.text]), Items(item.children)]) for item in items]))
            case Table(rows):
                texts += [joined(row, ", ") for row in rows]
    return _in_turn(texts)


def _in_turn(texts: list[Text]) -> Text:
    worded = [text.words for text in texts if text.words]
    return joined(texts, " " if any(ended(words) == words for words in worded[:-1]) else ", ")


def _blocks(node: LexborNode) -> list[Block]:
    reader = _Reader()
    reader.read(node, linked=False, bold=False)
    reader.end_paragraph()
    return reader.blocks


def _is_all_links(block: Block) -> bool:
    if isinstance(block, Items):
        return all(item.text.only_links for item in block.items)
    return isinstance(block, Paragraph) and all(line.only_links for line in block.lines)


class _Reader:
    """Gathers runs of text into lines, and lines into paragraphs."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._lines: list[Text] = []
        self._runs: list[Text] = []

    def read(self, parent: LexborNode, linked: bool, bold: bool) -> None:
        for node in parent.iter(include_text=True):
            tag = node.tag
            if node.is_text_node:
                self._runs.append(Text(node.text_content or "", (), bold, linked))
            elif tag == "br":
                self._end_line()
            elif tag == "a" and (address := node.attributes.get("href")):
                self._runs.append(Text("", (Link(address, tidy(node.text())),)))
                self.read(node, True, bold)
            elif tag in _BOX_TAGS or (tag == "table" and _is_layout(node)):
                self.end_paragraph()
                self.read(node, linked, bold)
                self.end_paragraph()
            elif tag in _HEADINGS or tag in ("ul", "ol", "dl", "table", "pre"):
                self.end_paragraph()
                self.blocks += _structure(node)
            elif node.is_element_node:
                self.read(node, linked, bold or tag in ("b", "strong"))

    def end_paragraph(self) -> None:
        self._end_line()
        if self._lines and not is_menu(self._lines):
            self.blocks.append(Paragraph(self._lines))
        self._lines = []

    def _end_line(self) -> None:
        runs, self._runs = self._runs, []
        if words := tidy("".join(run.words for run in runs)):
            worded = [run for run in runs if _WORD_CHARACTER.search(run.words)]
            bold, only_links = all(run.bold for run in worded), all(run.only_links for run in worded)
            self._lines.append(Text(words, links_of(runs), bold and bool(worded), only_links and bool(worded)))


def _structure(node: LexborNode) -> list[Block]:
    if node.tag in _HEADINGS:
        text = text_of(_blocks(node))
        return [Heading(_HEADINGS[node.tag], text)] if text.words else []
    if node.tag == "pre":
        for line_break in node.css("br"):
            line_break.replace_with("\n")
        return [Code(Text(code))] if (code := node.text().strip()) else []
    if node.tag == "table":
        return _table(node)
    return _definitions(node) if node.tag == "dl" else _list(node)


def _list(node: LexborNode) -> list[Block]:
    """A table or a heading within an item ends the list there, and is read in its own right."""
    blocks: list[Block] = []
    items: list[Item] = []
    for child in node.iter():
        inner = _list(child) if child.tag in ("ul", "ol") else _blocks(child)
        text = text_of([block for block in inner if isinstance(block, Paragraph | Code)])
        children = [item for block in inner if isinstance(block, Items) for item in block.items]
        if task := _TASK.match(text.words):
            text = Text(f"{text.words[task.end() :]} ({'to do' if task[1] == ' ' else 'done'})", text.links)
        if any(isinstance(block, Table | Heading | Fields) for block in inner):
            blocks += [Items(items), *inner]
            items = []
        elif text.words:
            items.append(Item(text, children))
        elif items and child.tag != "li":
            items[-1].children += children
        else:
            items += children
    blocks.append(Items(items))
    return [block for block in blocks if not isinstance(block, Items) or _is_worth_keeping(block.items)]


def _is_worth_keeping(items: list[Item]) -> bool:
    return bool(items) and not is_menu([item.text for item in items])


def _definitions(node: LexborNode) -> list[Block]:
    """Each term and its definition become the line "term: definition"."""
    blocks: list[Block] = []
    term = Text("")
    for child in node.iter():
        if child.tag == "div":
            blocks += _definitions(child)
        elif child.tag == "dt":
            text = text_of(_blocks(child))
            term = Text(f"{text.words.rstrip(': ')}:" if text.words else "", text.links)
        elif inner := _blocks(child):
            if isinstance(inner[0], Paragraph):
                blocks += [Paragraph([joined([term, unwrapped(inner[0].lines)], " ")]), *inner[1:]]
            else:
                blocks += [Paragraph([term]), *inner]
    return blocks


def _rows(table: LexborNode) -> list[LexborNode]:
    return [row for part in table.iter() for row in part.iter() if row.tag == "tr"]


def _is_layout(table: LexborNode) -> bool:
    """Old pages and e-mails use tables to place things."""
    if table.attributes.get("role") in ("presentation", "none"):
        return True
    return table.css_first("th") is None and table.css_first("td table, td h1, td h2, td pre") is not None


def _table(table: LexborNode) -> list[Block]:
    nodes = _rows(table)
    grid: list[dict[int, Text]] = [{} for _ in nodes]
    for number, row in enumerate(nodes):
        column = 0
        for cell in (cell for cell in row.iter() if cell.tag in ("td", "th")):
            while column in grid[number]:
                column += 1
            text = _cell_text(cell, cell.tag == "th" or (row.parent is not None and row.parent.tag == "thead"))
            covered = range(column, min(column + _span(cell, "colspan"), _MOST_COLUMNS))
            if not covered:
                raise InputError(f"a table has more than {_MOST_COLUMNS} columns")
            for below in grid[number : number + _span(cell, "rowspan")]:
                below.update(dict.fromkeys(covered, text))
    width = max((max(row) + 1 for row in grid if row), default=0)
    rows = [[row.get(column) or Text("") for column in range(width)] for row in grid]
    if not width or is_menu([cell for row in rows for cell in row if cell.words]):
        return []
    caption = next((text_of(_blocks(child)).words for child in table.iter() if child.tag == "caption"), "")
    return [Table(rows, caption)]


def _cell_text(cell: LexborNode, is_header: bool) -> Text:
    """Lines in a cell are separate values, as names often are, unless the next carries on in lower case."""
    blocks = _blocks(cell)
    match blocks:
        case [Paragraph(lines)] if not is_header and not any(line.words[0].islower() for line in lines[1:]):
            text = _in_turn(lines)
        case _:
            text = text_of(blocks)
    return Text(text.words, text.links, is_header or text.bold, text.only_links)


def _span(cell: LexborNode, attribute: str) -> int:
    value = (cell.attributes.get(attribute) or "").strip()
    return max(int(value), 1) if value.isdecimal() and len(value) < 6 else 1
