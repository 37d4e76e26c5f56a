"""Byte ranges of a JSON Lines file, which workers that share the file can read for themselves."""

import os
from typing import BinaryIO, NamedTuple

from qagn import _core
from qagn.records.entries import Entry
from qagn.records.files import StrPath, open_bytes
from qagn.records.squad import is_squad

_BOUNDARY, _PROBE, _BLOCK = b"\n{", b"{}\n", 1 << 16


class Survey(NamedTuple):
    start: int
    stop: int
    records: int
    lines: int


def has_ranges(path: StrPath) -> bool:
    """Whether it is a plain file that opens with an object. A survey tells whether it goes on as JSON Lines."""
    if not os.path.isfile(path) or is_squad(path):
        return False
    with open_bytes(path) as file:
        return file.read(64).removeprefix(b"\xef\xbb\xbf").lstrip().startswith((b'{"', b'{ "'))


def survey(path: str, start: int, stop: int) -> Survey | None:
    """Moves both ends on to lines that open an object. None where the range doesn't end between two records.

    So if all earlier ranges have a survey, this one holds just the records that reading the whole file would find.
    """
    with open_bytes(path) as file:
        first, last = _boundary(file, start), _boundary(file, stop)
        if first is None or last is None:
            return None
        file.seek(first)
        data = file.read(last - first)
    splitter, lines = _splitter(first), data.count(b"\n")
    pieces = [*splitter.feed(data), *splitter.feed(_PROBE if data.endswith(b"\n") or not data else b"\n" + _PROBE)]
    pieces += splitter.finish()
    between_records = pieces and pieces[-1][0].strip() == _PROBE.strip() and not splitter.inside_array
    return Survey(first, last, len(pieces) - 1, lines) if between_records else None


def read_range(path: str, name: str, start: int, stop: int, first_line: int) -> list[Entry]:
    with open_bytes(path) as file:
        file.seek(start)
        splitter = _splitter(start)
        shift = first_line - splitter.line
        pieces = [*splitter.feed(file.read(stop - start)), *splitter.finish()]
    return [Entry(text, line + shift, fault, name) for text, line, fault in pieces]


def _splitter(start: int) -> _core.Splitter:
    """Past the file's start, one that has seen a record, and so doesn't take a "[" for the opening of an array."""
    splitter = _core.Splitter()
    if start:
        splitter.feed(_PROBE)
    return splitter


def _boundary(file: BinaryIO, at: int) -> int | None:
    if not at:
        return 0
    for place in range(at - 1, at + 2 * _core.MOST_RECORD_BYTES, _BLOCK):
        file.seek(place)
        block = file.read(_BLOCK + 1)
        if (found := block.find(_BOUNDARY)) >= 0:
            return place + found + 1
        if len(block) <= _BLOCK:
            return file.seek(0, os.SEEK_END)
    return None
