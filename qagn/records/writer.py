"""Writes records as JSON Lines."""

import gzip
from collections.abc import Iterable, Mapping
from typing import Any

from qagn.records.atomic import replacing, writing
from qagn.records.entries import ENCODER
from qagn.records.files import StrPath


def write_records(records: Iterable[Mapping[str, Any]], path: StrPath | None) -> int:
    """Returns how many. A file appears only when it is whole, gzipped if it ends in .gz. None is standard output."""
    lines = (ENCODER.encode(record) + b"\n" for record in records)
    if path is None or path == "-":
        with writing("<stdout>"), open(1, "wb", closefd=False) as stream:
            return sum(bool(stream.write(line)) for line in lines)
    with replacing(path) as draft, gzip.open(draft, "ab", 4) if str(path).endswith(".gz") else draft.open("ab") as file:
        return sum(bool(file.write(line)) for line in lines)
