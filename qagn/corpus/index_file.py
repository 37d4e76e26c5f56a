"""An index as one file: a magic line, its arrays, a JSON table of them, and that table's length."""

import contextlib
import io
import mmap
import os
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from typing import IO, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from qagn.errors import InputError
from qagn.records.atomic import replacing
from qagn.records.files import StrPath, display_name, open_bytes, starts_with

# Raise it when an array changes its meaning, and go on opening the older ones.
INDEX_VERSION = 1
TYPES = {
    "passages": "u1",  # a MessagePack array for each
    "passage_offsets": "<i8",
    "keys": "<u8",  # csrc/terms.h describes these, down to the owners
    "slots": "<i4",
    "entry_offsets": "<i8",
    "entries": "<u4",
    "posting_offsets": "<i8",
    "postings": "<i4",
    "owner_offsets": "<i8",
    "owners": "<u4",
    "weights": "<f4",  # BM25's, one for each posting
}
_MAGIC = b"qagn index\n"
_ALIGNMENT, _LENGTH_BYTES, _CHUNK_BYTES, _MOST_BYTES_IN_MEMORY = 64, 8, 1 << 22, 1 << 24

Arrays = dict[str, NDArray[Any]]


class Spool:
    """Bytes that move to a file once they are many. The file has no name, so even a killed process leaves nothing."""

    def __init__(self) -> None:
        self._file: IO[bytes] = io.BytesIO()
        self.size = 0

    def append(self, data: Any) -> None:
        view = memoryview(data)
        if isinstance(self._file, io.BytesIO) and self.size + view.nbytes > _MOST_BYTES_IN_MEMORY:
            held, self._file = self._file.getvalue(), tempfile.TemporaryFile(buffering=_CHUNK_BYTES)  # noqa: SIM115
            self._file.write(held)
        self._file.seek(self.size)
        self.size += self._file.write(view)

    def read(self, start: int, stop: int) -> bytes:
        self._file.seek(start)
        return self._file.read(stop - start)

    def chunks(self) -> Iterator[bytes]:
        return (self.read(start, start + _CHUNK_BYTES) for start in range(0, self.size, _CHUNK_BYTES))

    def finish(self) -> bytes | mmap.mmap:
        with self._file as file:
            file.flush()
            return file.getvalue() if isinstance(file, io.BytesIO) else _mapped(file)

    def close(self) -> None:
        self._file.close()


class _Section(msgspec.Struct):
    start: int
    size: int
    crc32: int


class _Table(msgspec.Struct):
    version: int
    sections: msgspec.Raw


def is_index(path: StrPath) -> bool:
    return starts_with(path, _MAGIC)


def arrays_of(spools: Mapping[str, Spool]) -> Arrays:
    return {name: np.frombuffer(spools[name].finish(), dtype) for name, dtype in TYPES.items()}


def write_index(spools: Mapping[str, Spool], path: StrPath) -> None:
    sections = {}
    with replacing(path) as draft, draft.open("wb") as file:
        written = file.write(_MAGIC)
        for name in TYPES:
            written += file.write(bytes(-written % _ALIGNMENT))
            section = sections[name] = _Section(written, spools[name].size, 0)
            with contextlib.closing(spools[name]) as spool:
                for chunk in spool.chunks():
                    written += file.write(chunk)
                    section.crc32 = zlib.crc32(chunk, section.crc32)
        table = msgspec.json.encode({"version": INDEX_VERSION, "sections": sections})
        file.write(table + len(table).to_bytes(_LENGTH_BYTES, "little"))


def read_index(path: StrPath) -> Arrays:
    """Every byte is checked first, as the core trusts what it is given."""
    name = display_name(path)
    damaged = InputError(f"{name}: the index is cut off or damaged; copy it again, or rebuild it with qagn index")
    with open_bytes(path) as file:
        content = _mapped(file)
        length = int.from_bytes(content[-_LENGTH_BYTES:], "little")
        try:
            table = msgspec.json.decode(content[-_LENGTH_BYTES - min(length, 1 << 16) : -_LENGTH_BYTES], type=_Table)
            if table.version > INDEX_VERSION:
                raise InputError(f"{name}: the index has version {table.version}, from a newer qagn; upgrade qagn")
            sections = msgspec.json.decode(table.sections, type=dict[str, _Section])
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise damaged from None
        if sections.keys() != TYPES.keys() or not all(_is_whole(file, section) for section in sections.values()):
            raise damaged
    whole = np.frombuffer(content, np.uint8)
    return {key: whole[part.start : part.start + part.size].view(TYPES[key]) for key, part in sections.items()}


def _is_whole(file: IO[bytes], section: _Section) -> bool:
    if not 0 <= section.start <= section.start + section.size <= os.fstat(file.fileno()).st_size:
        return False
    file.seek(section.start)
    crc32 = 0
    for left in range(section.size, 0, -_CHUNK_BYTES):
        crc32 = zlib.crc32(file.read(min(left, _CHUNK_BYTES)), crc32)
    return crc32 == section.crc32


def _mapped(file: IO[bytes]) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
