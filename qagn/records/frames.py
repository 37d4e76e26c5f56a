"""The rows of a pandas or Polars frame, an Arrow table or a Hugging Face dataset, without depending on any of them."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

from qagn.records.arrow import arrow_rows

_ROWS_AT_ONCE = 4096


def records_of(given: Any) -> Iterable[Any]:
    """The rows of a frame or of a batch of columns, or else the iterable itself."""
    if (rows := frame_rows(given)) is not None:
        return rows
    if not isinstance(given, Mapping | str | bytes):
        return given
    if isinstance(given, Mapping) and given.keys() & {"query", "question"} and (rows := column_rows(given)):
        return list(rows)
    raise TypeError("expected an iterable of records, or one table; put a single one in a list")


def frame_rows(frame: Any) -> Iterator[dict[str, Any]] | None:
    """Each row as a dict of plain Python values, in which a missing value is None. None if this is no frame."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(frame).__mro__}
    if "pandas" in libraries and hasattr(frame, "itertuples"):
        return _pandas_rows(frame)
    if "polars" in libraries and hasattr(frame, "lazy"):
        return frame.lazy().collect().iter_rows(named=True)
    if "pyarrow" in libraries and hasattr(frame, "schema"):
        return _arrow_rows(frame)
    if "datasets" in libraries and hasattr(frame, "with_format") and not isinstance(frame, Mapping):
        return iter(frame.with_format(None))
    return None


def column_rows(columns: Mapping[str, Any]) -> Iterator[dict[str, Any]] | None:
    """The rows of a dict of equally long columns, such as a Hugging Face batch. None if it is not one.

    One record can look like this too, so the caller decides by the keys whether to ask.
    """
    values = [columns[name] for name in columns]  # a batch formats a column only when it is looked up
    if not all(isinstance(column, Sized) and not isinstance(column, str | bytes | Mapping) for column in values):
        return None
    if len(set(map(len, values))) != 1:
        return None
    return (dict(zip(columns, map(_plain, row), strict=True)) for row in zip(*values, strict=True))


def _pandas_rows(frame: Any) -> Iterator[dict[str, Any]]:
    """A named index, as `set_index("id")` leaves, counts as a column."""
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    names = [str(name) for name in frame.columns]
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        part = frame.iloc[start : start + _ROWS_AT_ONCE].astype(object)
        for row in part.where(part.notna(), None).itertuples(index=False, name=None):
            yield dict(zip(names, map(_plain, row), strict=True))


def _arrow_rows(table: Any) -> Iterator[dict[str, Any]]:
    """Of a table, a dataset, a record batch or a reader of batches."""
    batches = table.to_batches() if hasattr(table, "to_batches") else [table] if hasattr(table, "slice") else table
    for batch in batches:
        for start in range(0, batch.num_rows, _ROWS_AT_ONCE):
            yield from (row for row, _ in arrow_rows(batch.slice(start, _ROWS_AT_ONCE)))


def _plain(value: Any) -> Any:
    """A frame read from Parquet holds its lists as NumPy arrays, at any depth."""
    if isinstance(value, str):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value
