"""Writes files that appear only when they are whole, and gzipped if their name ends in .gz."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, BinaryIO

from qagn.records.atomic import replacing, writing
from qagn.records.entries import ENCODER
from qagn.records.files import StrPath
from qagn.records.formats import compressing, is_gzip_name


@contextlib.contextmanager
def open_output(path: StrPath | None) -> Iterator[BinaryIO]:
    """None and "-" are standard output."""
    if path is None or path == "-":
        with writing("<stdout>"), open(1, "wb", closefd=False) as stream:
            yield stream
        return
    with replacing(path) as draft, draft.open("ab") as file, compressing(file) if is_gzip_name(path) else file as out:
        yield out


def write_records(records: Iterable[Mapping[str, Any]], path: StrPath | None) -> int:
    """As JSON Lines. Returns how many."""
    count = 0
    with open_output(path) as file:
        for record in records:
            file.write(ENCODER.encode(record) + b"\n")
            count += 1
    return count
