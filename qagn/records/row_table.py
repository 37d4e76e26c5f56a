"""Rows, one at a time or all at once as a table, without depending on any table library."""

import importlib
from collections.abc import Iterator
from typing import Any

from qagn.errors import MissingExtraError
from qagn.records.entries import id_text
from qagn.records.flat_output import ANSWER_COLUMNS, cited
from qagn.records.rows import Row

_NESTED = {
    "ranking": {"candidate": str, "probability": float},
    "passages": {"document": str, "title": str, "text": str, "score": float, "via": str},
}
_TYPES = {"probability": float, "seen_in_training": bool}  # the others are text, but for the id


class Rows(Iterator[Row]):
    """A lazy iterator. Each `to_` method takes all that is left of it, and gives one line of a table for each row."""

    def __init__(self, rows: Iterator[Row], source: Any, *, passages: bool) -> None:
        """`source` is what the records came in."""
        self._rows, self._taken = rows, 0
        self._index = source.index if hasattr(source, "iloc") else None  # of a pandas frame or series
        self._columns = ["id", *(["passages"] if passages else [*ANSWER_COLUMNS, "ranking"]), "code", "error"]

    def __next__(self) -> Row:
        row = next(self._rows)
        self._taken += 1
        return row

    def to_dict(self) -> dict[str, list[Any]]:
        """A list for each column."""
        columns: dict[str, list[Any]] = {name: [] for name in self._columns}
        for row in self:
            fields = row.to_dict()
            fields |= cited(fields.get("evidence")) | {"seen_in_training": row.seen_in_training}
            for name, values in columns.items():
                values.append(fields.get(name))
        return columns

    def to_pandas(self) -> Any:
        """It has the index of a pandas frame that the records came in, so its columns can be assigned to that."""
        pandas, index = _library("pandas"), None if self._index is None else self._index[self._taken :]
        columns = self.to_dict()
        # Left to itself, pandas would turn whole numbers into floats beside a missing value.
        exact = {name for name in ("id", "answer") if None in columns.get(name, ())}
        kinds = {name: "float64" if name == "probability" else object if name in exact else None for name in columns}
        return pandas.DataFrame({name: pandas.Series(columns[name], index, kinds[name]) for name in columns})

    def to_polars(self) -> Any:
        polars = _library("polars")
        types = {str: polars.String, float: polars.Float64, bool: polars.Boolean}
        schema = self._schema(types, lambda fields: polars.List(polars.Struct(fields)))
        return polars.DataFrame(self._typed(), schema_overrides=schema)

    def to_arrow(self) -> Any:
        """Its types don't depend on the answers, so it suits a batched `Dataset.map`."""
        arrow = _library("pyarrow")
        types = {str: arrow.string(), float: arrow.float64(), bool: arrow.bool_()}
        schema = self._schema(types, lambda fields: arrow.list_(arrow.struct(fields)))
        return arrow.table({name: arrow.array(values, schema.get(name)) for name, values in self._typed().items()})

    def _schema(self, types: dict[Any, Any], list_of: Any) -> dict[str, Any]:
        nested = {name: list_of({key: types[kind] for key, kind in keys.items()}) for name, keys in _NESTED.items()}
        return {name: nested.get(name, types[_TYPES.get(name, str)]) for name in self._columns if name != "id"}

    def _typed(self) -> dict[str, list[Any]]:
        """With one type a column: answers are text, and so are ids that aren't all whole numbers."""
        columns = self.to_dict()
        if not all(each is None or (type(each) is int and abs(each) < 2**63) for each in columns["id"]):
            columns["id"] = list(map(_text, columns["id"]))
        if "answer" in columns:
            columns["answer"] = list(map(_text, columns["answer"]))
            for entry in (entry for ranking in columns["ranking"] for entry in ranking or ()):
                entry["candidate"] = _text(entry["candidate"])
        return columns


def _text(value: Any) -> str | None:
    return None if value is None else id_text(value)


def _library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise MissingExtraError(f"this needs {name} ({error}); run: pip install {name}") from error
