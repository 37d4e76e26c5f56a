"""Writes a file of columns."""

import contextlib
from typing import Any, Self

import h5py
import numpy as np

from qagn.graph.columns import Array, Columns
from qagn.records.files import StrPath

_CHUNK_BYTES = 1 << 15


class _Column:
    """Writes whole chunks only, so that none is compressed twice."""

    def __init__(self, file: h5py.File, name: str, like: Array, compress: bool) -> None:
        row = like.shape[1:]
        self._chunk = max(1, _CHUNK_BYTES // (like.itemsize * int(np.prod(row))))
        # Vectors don't compress.
        filters = {"fletcher32": True, "compression": None if name.endswith("_vectors") else "lzf"} if compress else {}
        self._dataset = file.create_dataset(
            name, (0, *row), like.dtype, maxshape=(None, *row), chunks=(self._chunk, *row), **filters
        )
        self._waiting, self._written = like[:0], 0

    def append(self, values: Array) -> None:
        self._waiting = np.concatenate([self._waiting, values])
        self._write(len(self._waiting) - len(self._waiting) % self._chunk)

    def finish(self) -> None:
        self._write(len(self._waiting))

    def _write(self, rows: int) -> None:
        if rows:
            self._dataset.resize(self._written + rows, axis=0)
            self._dataset[self._written :] = self._waiting[:rows]
            self._waiting, self._written = self._waiting[rows:].copy(), self._written + rows


class ColumnWriter:
    """Appends batches of columns to a new file, which is whole only once its `with` block has ended well."""

    def __init__(self, path: StrPath, attributes: dict[str, Any], *, compress: bool = True) -> None:
        # With a chunk cache, a full disk shows only as datasets close, where HDF5 crashes on it.
        self._file = h5py.File(path, "w", locking=False, libver=("v110", "v110"), rdcc_nbytes=0)
        self._file.attrs.update(attributes)
        self._compress = compress
        self._columns: dict[str, _Column] = {}
        self._ends: dict[str, int] = {}

    def append(self, graphs: Columns) -> None:
        for name, values in graphs.arrays.items():
            if name.endswith("_offsets"):
                moved = values + self._ends.get(name, 0)
                values, self._ends[name] = moved[name in self._ends :], int(moved[-1])
            if name not in self._columns:
                self._columns[name] = _Column(self._file, name, values, self._compress)
            self._columns[name].append(values)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                for column in self._columns.values():
                    column.finish()
                self._file.flush()
                self._file.close()
        except RuntimeError as error:  # h5py's word for a failure to write its own tables
            raise OSError(str(error).splitlines()[0]) from error
        finally:
            with contextlib.suppress(OSError, RuntimeError):
                self._file.close()
