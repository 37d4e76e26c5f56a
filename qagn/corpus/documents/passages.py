"""A passage, and the cutting of long text into pieces of a passage's size."""

import re
from collections.abc import Callable, Iterator

import msgspec

from qagn import _core

MOST_WORDS = 200
LONGEST_TITLE = 200  # characters
# Chinese and Thai put no spaces between words, so a long run of letters counts as several.
_LONGEST_WORD = 12
_PARAGRAPH_END = re.compile(r"\n\s*\n")
_WORD = re.compile(r"\S{1,200}")

Skipped = Callable[[str], None]


class Passage(msgspec.Struct, gc=False):
    document: str  # the corpus's own id, or else the path within the folder, or else the line
    title: str  # "" where there is none
    text: str
    place: int  # its number within its document, from 0
    links: tuple[str, ...] = ()  # the documents that its hyperlinks lead to


def size_of(text: str) -> float:
    """In words."""
    return max(len(text.split()), len(text) / _LONGEST_WORD)


def split_text(text: str, most_words: int = MOST_WORDS) -> list[tuple[int, int]]:
    """The start and end of each piece. A cut falls between paragraphs, or else sentences, or else words."""
    spans: list[tuple[int, int]] = []
    size = 0.0
    for start, end in _unbroken_spans(text, 0, len(text), most_words, 0):
        size = size + size_of(text[spans[-1][1] : end]) if spans else 0
        if spans and size <= most_words:
            spans[-1] = (spans[-1][0], end)
        else:
            spans.append((start, end))
            size = size_of(text[start:end])
    return spans


def _unbroken_spans(text: str, start: int, end: int, most_words: int, depth: int) -> Iterator[tuple[int, int]]:
    part = text[start:end]
    if depth == len(_SPLITTERS) or size_of(part) <= most_words:
        if part.strip():
            yield end - len(part.lstrip()), start + len(part.rstrip())
        return
    starts = [0, *_SPLITTERS[depth](part)]
    for first, stop in zip(starts, [*starts[1:], len(part)], strict=True):
        yield from _unbroken_spans(text, start + first, start + stop, most_words, depth + 1)


def _paragraph_starts(text: str) -> list[int]:
    return [found.end() for found in _PARAGRAPH_END.finditer(text)]


def _sentence_starts(text: str) -> list[int]:
    return [start for start, _ in _core.sentences(text)]


def _line_starts(text: str) -> list[int]:
    """A Chinese or Japanese sentence ends with no space after it."""
    return [found.end() for found in re.finditer(r"[\n\u3002\uff01\uff1f]", text)]


def _word_starts(text: str) -> list[int]:
    return [found.start() for found in _WORD.finditer(text)]


_SPLITTERS = (_paragraph_starts, _sentence_starts, _line_starts, _word_starts)
