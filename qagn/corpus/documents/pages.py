"""A page's blocks as passages of plain sentences, each of which says what it is about."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from qagn.corpus.documents.blocks import (
    Block,
    Code,
    Fields,
    Heading,
    Item,
    Items,
    Link,
    Paragraph,
    Table,
    Text,
    joined,
    links_of,
    unwrapped,
)
from qagn.corpus.documents.passages import MOST_WORDS, size_of, split_text
from qagn.corpus.documents.statements import ended, has_value, is_label, is_remark, listed, statement
from qagn.corpus.documents.tables import Entry, entries_of
from qagn.corpus.documents.titles import is_generic

_MOST_FRAGMENT_WORDS = 12
_MOST_LISTED = 12
_MOST_TITLE_WORDS = 16
_FIELD = re.compile(r"(?P<label>[^\W\d_][\w/&'()?-]*(?: [\w/&'()?-]+){0,3}) ?::?(?: (?P<value>.+))?")
_LINK_REACH = 100_000  # characters


class Piece(NamedTuple):
    """A passage whose links are still as written."""

    title: str
    text: Text


class _Line(NamedTuple):
    text: Text
    lead: str = ""  # where it is from, to be said wherever that changes or a passage starts


def pieces_of(title: str, blocks: Sequence[Block]) -> Iterator[Piece]:
    """The page's own text comes first, and then a piece for each row of its tables."""
    lines: list[_Line] = []
    rows: list[Piece] = []
    for headings, content in _sections(blocks):
        section = _Section(title, headings)
        section.read(content)
        lines += section.lines
        rows += section.rows
    yield from _packed(title, lines)
    yield from rows


def _sections(blocks: Sequence[Block]) -> Iterator[tuple[list[Text], list[Block]]]:
    """The headings above each section, outermost first, and its own blocks."""
    above: list[Heading] = []
    content: list[Block] = []
    for block in [*blocks, Heading(0, Text(""))]:
        if not isinstance(block, Heading):
            content.append(block)
            continue
        if content:
            yield [heading.text for heading in above], content
        elif above and block.level <= above[-1].level:  # a heading with nothing under it is all that it says
            yield [heading.text for heading in above[:-1]], [Code(above[-1].text)]
        above, content = [*(heading for heading in above if heading.level < block.level), block], []


class _Section:
    def __init__(self, title: str, headings: list[Text]) -> None:
        self.lines: list[_Line] = []
        self.rows: list[Piece] = []
        self._title = title
        self._headings = [heading.words.rstrip(":") for heading in headings if heading.words != title]
        self._links = links_of(headings)
        self._lead = ", ".join([title, *self._headings])
        self._subject = self._subject_under(self._headings)

    def read(self, blocks: list[Block]) -> None:
        introduction = None
        for block, following in itertools.zip_longest(blocks, blocks[1:]):
            match block:
                case Paragraph([*before, last]) if last.words.endswith(":") and isinstance(following, Items):
                    is_alone = bool(before) and all(map(_field, before))
                    self._read_lines(before if is_alone else [])
                    introduction = last if is_alone else unwrapped(block.lines)
                case Paragraph([line]) if len(blocks) == 1 and self._is_under_label() and _is_value(line):
                    self._list([line], None)
                case Paragraph(lines):
                    self._read_lines(lines)
                case Items(items):
                    self._read_items(items, introduction)
                    introduction = None
                case Code(text):
                    self._say(text, self._lead if self._headings else "")
                case Fields(pairs):
                    self._state(pairs)
                case Table():
                    for entry in entries_of(block):
                        self._read_entry(entry, block.caption)

    def _subject_under(self, headings: list[str]) -> str:
        """A heading may name a thing of its own or only a side of the page's, so both are said."""
        telling = [heading for heading in headings if not is_generic(heading)]
        return f"{self._title} ({', '.join(telling)})" if telling else self._title

    def _is_under_label(self) -> bool:
        return bool(self._headings) and is_label(self._headings[-1])

    def _say(self, text: Text, lead: str = "") -> None:
        if text.words:
            self.lines.append(_Line(Text(text.words, self._links + text.links), lead))

    def _state(self, pairs: Sequence[tuple[str, Text]]) -> None:
        for label, value in pairs:
            if has_value(value):
                self._say(statement(self._subject, label, value))

    def _read_lines(self, lines: list[Text]) -> None:
        """Lines such as "Owner: Sam" that open a paragraph are fields, and the rest is prose."""
        fields = list(itertools.takewhile(bool, map(_field, lines)))
        if fields and len(fields) < len(lines) and not lines[len(fields)].words[:1].isupper():
            fields.pop()  # its value is wrapped
        if len(fields) == 1 < len(lines) and fields[0] and not is_label(fields[0][0]):
            fields.pop()
        if fields and lines[len(fields) - 1].words.endswith(":") and (len(fields) < len(lines) or len(lines) == 1):
            fields.pop()  # it introduces what follows
        self._state([field for field in fields if field])
        if (prose := unwrapped(lines[len(fields) :])).words:
            self._say(Text(ended(prose.words), prose.links), self._lead if self._headings else "")

    def _read_items(self, items: list[Item], introduction: Text | None) -> None:
        if introduction and not all(not item.children and _is_value(item.text) for item in items):
            self._say(introduction, self._lead)
            introduction = None
        values: list[Text] = []
        for item in items:
            if not item.children and _is_value(item.text):
                values.append(item.text)
                continue
            self._list(values, introduction)
            values = []
            if item.children:
                self._read_nested(item)
            elif field := _field(item.text):
                self._state([field])
            else:
                self._say(Text(ended(item.text.words), item.text.links), self._lead)
        self._list(values, introduction)

    def _read_nested(self, item: Item) -> None:
        """An item is a heading over those within it."""
        if not _is_value(Text(item.text.words.rstrip(":"))):
            self._read_items([Item(item.text), *item.children], None)
            return
        inner = _Section(self._title, [*map(Text, self._headings), item.text])
        inner._read_items(item.children, None)
        self.lines += inner.lines

    def _list(self, values: list[Text], introduction: Text | None) -> None:
        values = [value for value in values if has_value(value)]
        for start in range(0, len(values), _MOST_LISTED):
            some = listed(values[start : start + _MOST_LISTED])
            if introduction and is_label(introduction.words):
                self._say(statement(self._subject, introduction.words, some))
            elif introduction:
                self._say(joined([introduction, Text(ended(some.words), some.links)], " "), self._lead)
            elif self._is_under_label():
                self._say(statement(self._subject_under(self._headings[:-1]), self._headings[-1], some))
            else:
                self._say(Text(ended(f"{self._lead}: {some.words}"), some.links))

    def _read_entry(self, entry: Entry, caption: str) -> None:
        if entry.subject is None:
            self._state(entry.pairs)
            return
        if not has_value(entry.subject):
            return
        name = entry.subject.words
        source = ", ".join(dict.fromkeys(filter(None, [self._title, *self._headings, caption, entry.group])))
        naming = Text(
            ended(f"{source}, {entry.kind}: {name}" if entry.kind else f"{source}: {name}"), entry.subject.links
        )
        is_name = size_of(name) <= _MOST_TITLE_WORDS
        said = [statement(name if is_name else "this", label, value) for label, value in entry.pairs]
        self.rows += _packed(name if is_name else self._title, [_Line(text) for text in [naming, *said]])


def _is_fragment(words: str) -> bool:
    """Short, and no sentence."""
    return size_of(words) <= _MOST_FRAGMENT_WORDS and ended(words) != words


def _is_value(text: Text) -> bool:
    return _is_fragment(text.words) and not _field(text)


def _field(line: Text) -> tuple[str, Text] | None:
    """The label and value of a line such as "Owner: Sam Reyes"."""
    found = _FIELD.fullmatch(line.words)
    if not found or is_remark(found["label"]) or line.only_links:
        return None
    label, value = found["label"], found["value"] or ""
    if is_label(label):
        is_field = size_of(value) <= 2 * _MOST_FRAGMENT_WORDS
    else:  # not "Sam: leads the night shift"
        is_field = _is_fragment(value) and not (value[:1].islower() and " " in value)
    return (label, Text(value, line.links)) if is_field else None


def _parts(text: Text) -> list[Text]:
    """Each short enough for a passage, with the links that stand in it."""
    spans = split_text(text.words)
    if len(spans) <= 1:
        return [text]
    starts, position = [start for start, _ in spans], 0
    links: list[list[Link]] = [[] for _ in spans]
    for link in text.links:
        found = text.words.find(link.words, position, position + _LINK_REACH)
        links[max(bisect.bisect(starts, max(found, position)) - 1, 0)].append(link)
        position = found + len(link.words) if found >= 0 else position
    return [Text(text.words[start:end], tuple(own)) for (start, end), own in zip(spans, links, strict=True)]


def _packed(title: str, lines: list[_Line]) -> Iterator[Piece]:
    texts: list[Text] = []
    size, lead = 0.0, ""
    for line in lines:
        for part in _parts(line.text):
            words = part.words
            if texts and size + size_of(words) > MOST_WORDS:
                yield Piece(title, joined(texts, "\n"))
                texts, size, lead = [], 0, ""
            if line.lead and line.lead != lead:
                words = f"{line.lead}{'' if line.lead.endswith('?') else ':'} {words}"
            texts.append(Text(words, part.links))
            size, lead = size + size_of(words), line.lead
    if texts:
        yield Piece(title, joined(texts, "\n"))
