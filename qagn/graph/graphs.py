"""A batch of graphs as flat columns with offsets. docs/store.md describes each column."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def level_of(column: str) -> str:
    return column.partition("_")[0]


def offsets_of(lengths: Array) -> Array:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


class Graphs:
    """Record r owns rows `offsets[r]:offsets[r + 1]` of each column at a level; `record_*` columns have one row each.

    Indices count from the start of their own record, so cutting and joining renumbers nothing.
    """

    def __init__(self, columns: dict[str, Array]) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns["node_offsets"]) - 1

    def __getitem__(self, column: str) -> Array:
        return self.columns[column]

    def sizes(self, level: str) -> Array:
        return np.diff(self.columns[f"{level}_offsets"])

    def slice(self, start: int, stop: int) -> "Graphs":
        return slice_columns(self.columns, start, stop)

    def take(self, records: Array) -> "Graphs":
        taken, rows = {}, {"record": records}
        for column, offsets in self.columns.items():
            if column.endswith("_offsets"):
                lengths = offsets[records + 1] - offsets[records]
                new = taken[column] = offsets_of(lengths)
                rows[level_of(column)] = np.arange(new[-1]) + np.repeat(offsets[records] - new[:-1], lengths)
        for column, values in self.columns.items():
            if column not in taken:
                taken[column] = values.take(rows[level_of(column)], axis=0)
        return Graphs(taken)

    @staticmethod
    def join(parts: Sequence["Graphs"]) -> "Graphs":
        def joined(column: str) -> Array:
            if column.endswith("_offsets"):
                return offsets_of(np.concatenate([np.diff(part[column]) for part in parts]))
            return np.concatenate([part[column] for part in parts])

        return Graphs({column: joined(column) for column in parts[0].columns})


def slice_columns(columns: Mapping[str, Any], start: int, stop: int) -> Graphs:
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
    return Graphs(sliced)
