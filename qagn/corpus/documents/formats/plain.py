"""Plain text as people type it: wrapped paragraphs, underlined headings, bullets, and tables drawn with bars."""

import itertools
import re
from collections.abc import Iterator

from qagn.corpus.documents.blocks import Block, Heading, Item, Items, Page, Paragraph, Table, Text, tidy, unwrapped
from qagn.corpus.documents.formats import decoded

BULLET = re.compile(r"\s*(?:[-*+\u2013]\s+|[\u2022\u25e6\u25aa\u25cf\u25cb\uf0a7\uf0b7]\s*|\d{1,2}[.)]\s+)(?=\S)")
_RULE = re.compile(r"\s*+[-=~_*+|:][-=~_*+|: ]{2,}+\s*+")
_BROKEN_WORD = re.compile(r"\b([^\W\d_]+)[-\u00ad\u2010][ \t]*\n[ \t]*([^\W\d_]+)([^\s]*)[ \t]*\n?")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_COMPOUND_STARTS = frozenset(("well", "self", "non", "half", "long", "short", "high", "low", "full", "cross", "e"))
_COMPOUND_ENDS = frozenset(("based", "owned", "known", "made", "free", "term", "year", "day", "up", "off", "party"))


def parse(data: bytes) -> Page:
    source = decoded(data).replace("\f", "\n\n")
    source = rejoined(source, vocabulary_of(source)) if "-" in source or "\u00ad" in source else source
    groups = (list(lines) for filled, lines in itertools.groupby(source.split("\n"), _is_filled) if filled)
    return Page([block for lines in groups for block in _blocks(lines)])


def vocabulary_of(text: str) -> set[str]:
    """Its words, but for those broken at the end of a line."""
    return set(_WORD.findall(_BROKEN_WORD.sub(" ", text).lower()))


def rejoined(text: str, vocabulary: set[str]) -> str:
    """With the words that were broken at the end of a line made whole.

    The hyphen stays where the document's other words suggest that it belongs, as in "well-known".
    """

    def whole(found: re.Match[str]) -> str:
        start, end, rest = found.groups()
        if end in ("and", "or"):  # "pre- and post-war"
            return found[0]
        first, second = start.lower(), end.lower()
        is_compound = f"{first}-{second}" in vocabulary or first in _COMPOUND_STARTS or second in _COMPOUND_ENDS
        is_compound |= rest.startswith("-")
        is_compound |= min(len(first), len(second)) > 2 and {first, second} <= vocabulary
        keeps_hyphen = first + second not in vocabulary and (is_compound or end[0].isupper())
        return f"{start}{'-' if keeps_hyphen else ''}{end}{rest}\n"

    return _BROKEN_WORD.sub(whole, text)


def lines_as_blocks(lines: list[str]) -> Iterator[Block]:
    """Lines with no gap between them: a paragraph, a list, or the one and then the other."""
    starts = [number for number, line in enumerate(lines) if BULLET.match(line)]
    if len(starts) == 1 and starts[0] and not lines[starts[0] - 1].rstrip().endswith((":", ".")):
        starts = []  # a wrapped line that happens to start with a dash or a number
    if prose := [Text(tidy(line)) for line in lines[: starts[0] if starts else None]]:
        yield Paragraph(prose)
    items = [
        Item(unwrapped([Text(tidy(line)) for line in [BULLET.sub("", lines[start], 1), *lines[start + 1 : stop]]]))
        for start, stop in itertools.pairwise([*starts, len(lines)])
    ]
    if items:
        yield Items(items)


def _is_filled(line: str) -> bool:
    return bool(line.strip())


def _blocks(lines: list[str]) -> Iterator[Block]:
    lines = list(itertools.dropwhile(_RULE.fullmatch, lines))
    worded = [line for line in lines if not _RULE.fullmatch(line)]
    for separator in "|\t":
        counts = {line.strip(" ").count(separator) for line in worded}
        if len(worded) > 1 and len(counts) == 1 and counts != {0} and not all(line[0] == "\t" for line in worded):
            has_header = bool(_RULE.fullmatch(lines[1]))
            rows = [line.strip(" ").split(separator) for line in worded]
            yield Table([[Text(tidy(cell), bold=has_header and row is rows[0]) for cell in row] for row in rows])
            return
    if len(lines) > 1 and _RULE.fullmatch(lines[1]):
        yield Heading(1 if "=" in lines[1] else 2, Text(tidy(worded.pop(0))))
    yield from lines_as_blocks(worded)
