"""The one form that every kind of file is parsed into: a page of headings, paragraphs, lists and tables."""

import itertools
import re
from collections.abc import Iterable, Sequence

import msgspec

# The scheme of a link that gives a page's name, as [[wiki links]] do, and not its path.
BY_NAME = "page:"
_INVISIBLE = dict.fromkeys([0x00, 0xAD, 0x200B, 0x2060, 0xFEFF])
_ENDS_MID_WORD = re.compile(r"\w-$")
_UNSPACED_SCRIPT = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")


class Link(msgspec.Struct, frozen=True):
    address: str  # as written
    words: str = ""


class Text(msgspec.Struct, frozen=True):
    words: str
    links: tuple[Link, ...] = ()
    bold: bool = False  # all of it, or it is a header cell
    only_links: bool = False  # no word of it is outside a link


class Heading(msgspec.Struct):
    level: int
    text: Text


class Paragraph(msgspec.Struct):
    lines: list[Text]


class Code(msgspec.Struct):
    text: Text


class Item(msgspec.Struct):
    text: Text
    children: list["Item"] = []


class Items(msgspec.Struct):
    items: list[Item]


class Table(msgspec.Struct):
    rows: list[list[Text]]  # equally long; a merged cell is the same object in each place that it covers
    caption: str = ""


class Fields(msgspec.Struct):
    pairs: list[tuple[str, Text]]


Block = Heading | Paragraph | Code | Items | Table | Fields


class Page(msgspec.Struct):
    blocks: list[Block]
    title: str = ""  # the one that it declares, which beats its first heading
    fallback_title: str = ""  # one that beats only the file's name
    aliases: list[str] = []  # other names that links may call it by
    faults: list[str] = []  # the parts that couldn't be read, and why


def tidy(words: str) -> str:
    return " ".join((words if words.isascii() and "\0" not in words else words.translate(_INVISIBLE)).split())


def links_of(texts: Iterable[Text]) -> tuple[Link, ...]:
    return tuple(link for text in texts for link in text.links)


def joined(texts: Sequence[Text], separator: str) -> Text:
    return _merged(separator.join(text.words for text in texts if text.words), texts)


def unwrapped(lines: Sequence[Text]) -> Text:
    """Hard-wrapped lines as one."""
    parts = [line.words for line in lines if line.words]
    pieces = parts[:1]
    for before, after in itertools.pairwise(parts):
        unspaced = _UNSPACED_SCRIPT.match(before[-1]) and _UNSPACED_SCRIPT.match(after)
        compound = _ENDS_MID_WORD.match(before[-2:]) and not after.startswith(("and ", "or "))
        pieces.append(after if unspaced or compound else f" {after}")
    return _merged("".join(pieces), lines)


def _merged(words: str, texts: Sequence[Text]) -> Text:
    if not words:
        return Text("", links_of(texts))
    worded = [text for text in texts if text.words]
    return Text(words, links_of(texts), all(text.bold for text in worded), all(text.only_links for text in worded))
