"""Opens a file of records: JSON Lines and arrays, CSV, any of them gzipped, Parquet, NarrativeQA and SQuAD."""

import io
import json
import os
import select
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qagn import _core
from qagn.errors import InputError, RecordError
from qagn.records.entries import Entry
from qagn.records.files import StrPath, decompressed, display_name, open_bytes, starts_with
from qagn.records.flat_input import is_flat, read_flat
from qagn.records.folders import PARQUET_MAGIC, parquet_files
from qagn.records.narrativeqa import is_narrativeqa, read_narrativeqa
from qagn.records.parquet import read_parquet
from qagn.records.record import Record, Refusal
from qagn.records.squad import is_squad, read_squad

# About a hundred WikiHop records: enough to spread the cost of a call, few enough to stay in cache.
CHUNK_BYTES = 768 << 10
CHUNK_RECORDS = 512


def is_full(records: int, size: int, scale: float) -> bool:
    """`scale` makes chunks larger for a GPU, or smaller for a slow model, whose work must be shared out finely."""
    return size >= CHUNK_BYTES * scale or records >= CHUNK_RECORDS * scale


def read_chunks(path: StrPath, scale: float = 1) -> Iterator[list[Entry]]:
    """A file's entries, in chunks. What came before a fault in the file is yielded before the fault is raised.

    An empty chunk says that the next read may wait, so that work on a slow pipe's records isn't held back.
    """
    if os.path.isdir(path) or starts_with(path, PARQUET_MAGIC):
        for file in parquet_files(Path(path)):
            yield from read_parquet(file, display_name(file), scale)
        return
    chunk: list[Entry] = []
    size = 0
    try:
        forms = ((is_narrativeqa, read_narrativeqa), (is_flat, read_flat), (is_squad, read_squad))
        read = next((read for is_form, read in forms if is_form(path)), _read_json)
        for entry in read(path):
            if entry is not None:
                chunk.append(entry)
                size += len(entry.content)
            if chunk and (entry is None or is_full(len(chunk), size, scale)):
                yield chunk
                chunk, size = [], 0
            if entry is None:
                yield []
    except InputError:
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk


def read_entries(path: StrPath) -> Iterator[Entry]:
    for chunk in read_chunks(path):
        yield from chunk


def read_records(path: StrPath) -> Iterator[Record | Refusal]:
    return map(Entry.parse, read_entries(path))


def read_objects(path: StrPath) -> Iterator[tuple[dict[str, Any], str]]:
    """Each JSON object and its "file:line", for files in which any bad entry spoils the whole."""
    for entry in read_entries(path):
        place = f"{entry.file}:{entry.line}"
        try:
            value = entry.decode()
        except RecordError as error:
            raise InputError(f"{place}: {error}") from None
        if not isinstance(value, dict):
            raise InputError(f"{place}: expected a JSON object")
        yield value, place


def _read_json(path: StrPath) -> Iterator[Entry | None]:
    """Yields None whenever the next read may wait."""
    name, splitter = display_name(path), _core.Splitter()
    if not os.path.isfile(path):
        yield None
    with open_bytes(path) as file, decompressed(file, name) as stream:
        seekable = file.seekable()
        block = stream.read1(CHUNK_BYTES)
        _require_json(block, name, 1 if seekable else 2)
        while block:
            yield from [Entry(text, line, fault, name) for text, line, fault in splitter.feed(block)]
            if not seekable and _would_wait(file):
                yield None
            block = stream.read1(CHUNK_BYTES)
    if splitter.inside_array:
        raise InputError(f"{name}:{splitter.line}: the JSON array is cut off: the file ends before its closing ]")
    for piece in splitter.finish():
        yield Entry(*piece, name)


def _would_wait(pipe: io.BufferedReader) -> bool:
    return os.name == "nt" or not select.select([pipe], [], [], 0.01)[0]  # Windows can't poll a pipe


def _require_json(head: bytes, name: str, least_lines: int) -> None:
    """A pipe may have sent only its first line so far, and one bad line doesn't condemn it."""
    encoding = json.detect_encoding(head)
    lines = head.removeprefix(b"\xef\xbb\xbf").splitlines()
    if not encoding.startswith("utf-8") and (head[:1] in b"\xff\xfe" or head[:4].strip(b"\0")[:1] in b"{[\r\n "):
        raise InputError(f"{name}:1: the file is {encoding.upper()}, not UTF-8; save it as UTF-8")
    starts = {line.lstrip()[:1] for line in lines} - {b""}
    binary = b"\0" in head[:64] and head.lstrip()[:1] not in b"{[\xef"
    if len(head) > 3 and (binary or (starts and len(lines) >= least_lines and not starts & {b"{", b"["})):
        expected = "one JSON object a line, a JSON array of them, or a table in a file named .csv or .tsv"
        raise InputError(f"{name}:1: the file is not JSON; expected {expected}")
