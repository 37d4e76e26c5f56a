"""A batch as flat columns with offsets. docs/store.md describes those of graphs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def level_of(column: str) -> str:
    return column.partition("_")[0]


def offsets_of(lengths: Array) -> Array:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def candidate_offsets(name_offsets: Array) -> Array:
    """A record's names are its candidates and then its subject. These are the offsets of the candidates alone."""
    return name_offsets - np.arange(len(name_offsets))


def count_records(columns: Mapping[str, Any]) -> int:
    for name, values in columns.items():
        if name.endswith("_offsets") or level_of(name) == "record":
            return len(values) - name.endswith("_offsets")
    return 0


class Columns:
    """Record r owns rows `offsets[r]:offsets[r + 1]` of each column at a level; `record_*` columns have one row each.

    Indices count from the start of their own record, so cutting and joining renumbers nothing.
    """

    def __init__(self, arrays: dict[str, Array]) -> None:
        self.arrays = arrays

    def __len__(self) -> int:
        return count_records(self.arrays)

    def __getitem__(self, column: str) -> Array:
        return self.arrays[column]

    def sizes(self, level: str) -> Array:
        return np.diff(self.arrays[f"{level}_offsets"])

    def candidate_counts(self) -> Array:
        return np.diff(candidate_offsets(self.arrays["name_offsets"]))

    def slice(self, start: int, stop: int) -> "Columns":
        return slice_columns(self.arrays, start, stop)

    def take(self, records: Array) -> "Columns":
        taken, rows = {}, {"record": records}
        for column, offsets in self.arrays.items():
            if column.endswith("_offsets"):
                lengths = offsets[records + 1] - offsets[records]
                new = taken[column] = offsets_of(lengths)
                rows[level_of(column)] = np.arange(new[-1]) + np.repeat(offsets[records] - new[:-1], lengths)
        for column, values in self.arrays.items():
            if column not in taken:
                taken[column] = values.take(rows[level_of(column)], axis=0)
        return Columns(taken)

    @staticmethod
    def join(parts: Sequence["Columns"]) -> "Columns":
        def joined(column: str) -> Array:
            if column.endswith("_offsets"):
                return offsets_of(np.concatenate([np.diff(part[column]) for part in parts]))
            return np.concatenate([part[column] for part in parts])

        return Columns({column: joined(column) for column in parts[0].arrays})


def slice_columns(columns: Mapping[str, Any], start: int, stop: int) -> Columns:
    """Records `start` to `stop` of anything that slices like an array, such as HDF5 datasets."""
    sliced, rows = {}, {"record": slice(start, stop)}
    for column, values in columns.items():
        if column.endswith("_offsets"):
            offsets = values[start : stop + 1]
            sliced[column] = offsets - offsets[0]
            rows[level_of(column)] = slice(int(offsets[0]), int(offsets[-1]))
    for column, values in columns.items():
        if column not in sliced:
            sliced[column] = values[rows[level_of(column)]]
    return Columns(sliced)
