"""Parquet in and out, through the `parquet` extra."""

import itertools
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from qagn.errors import InputError, import_extra
from qagn.records.arrow import arrow_rows
from qagn.records.entries import ENCODER, Entry, id_text
from qagn.records.files import open_bytes
from qagn.records.folders import partition_columns

_ROWS_READ, _ROWS_WRITTEN = 96, 16_384


def read_parquet(path: Path, name: str, scale: float) -> Iterator[list[Entry]]:
    """An entry's line is its row, counted from 1."""
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    lines, partition = itertools.count(1), partition_columns(path)
    try:
        with open_bytes(path) as file:
            table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            for batch in table.iter_batches(math.ceil(_ROWS_READ * scale)):
                yield [Entry(content, next(lines), 0, name) for content in _contents(batch, partition)]
    except (arrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{name}: the Parquet file is cut off or damaged ({error})") from error


def _contents(batch: Any, partition: dict[str, Any]) -> Iterator[dict[str, Any] | bytes]:
    """A row with bytes that aren't UTF-8 comes as JSON that holds them, to be refused as such a line would be."""
    for row, is_text in arrow_rows(batch):
        yield partition | row if is_text else ENCODER.encode(partition | row)


def write_parquet(rows: Iterable[dict[str, Any]], kept: Iterable[str], file: BinaryIO) -> None:
    """One schema whatever the rows hold: a value that may be of any JSON type is written as text."""
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    text, integer, number = arrow.string(), arrow.int64(), arrow.float64()
    ranked = arrow.struct({"candidate": text, "probability": number})
    places = dict.fromkeys(("support", "start", "end"), integer)
    span = arrow.struct(places | dict.fromkeys(("text", "document", "sentence", "title"), text))
    passage = arrow.struct({"document": text, "title": text, "text": text, "score": number, "via": text})
    columns = {"id": text, "answer": text, "probability": number, "ranking": arrow.list_(ranked)}
    columns |= {
        "seen_in_training": arrow.bool_(),
        "evidence": arrow.list_(span),
        "paths": arrow.list_(arrow.list_(text)),
    }
    columns |= {
        "file": text,
        "line": integer,
        "code": text,
        "error": text,
        "kept": arrow.map_(text, text),
        "basis": text,
        "passages": arrow.list_(passage),
    }
    schema = arrow.schema(columns)

    def typed(row: dict[str, Any]) -> dict[str, Any]:
        ranking = [
            {"candidate": _text(entry["candidate"]), "probability": float(entry["probability"])}
            for entry in row.get("ranking", ())
        ]
        converted: dict[str, Any] = {
            "id": _text(row["id"]),
            "answer": _text(row.get("answer")),
            "ranking": ranking or None,
        }
        if "passages" in row:
            converted["passages"] = [passage | {"score": float(passage["score"])} for passage in row["passages"]]
        converted["probability"] = float(row["probability"]) if "probability" in row else None
        return {**row, **converted, "kept": {field: _text(row[field]) for field in kept if field in row}}

    rows = map(typed, rows)
    with parquet.ParquetWriter(file, schema) as writer:
        while batch := list(itertools.islice(rows, _ROWS_WRITTEN)):
            writer.write_table(arrow.Table.from_pylist(batch, schema))


def _text(value: Any) -> str | None:
    return None if value is None else id_text(value)
