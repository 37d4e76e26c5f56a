"""An HDF5 file of columns: a graph store, or training's scratch file."""

import contextlib
import os
from collections.abc import Collection, Iterator
from typing import Any, BinaryIO, Self

import h5py
import numpy as np

from qagn.errors import StoreError
from qagn.graph.columns import Array, Columns, count_records, slice_columns
from qagn.records.files import StrPath, display_name, require_readable

BLOCK = 64  # records that are read together


class ColumnFile:
    """It pickles, and each process that gets one opens the file for itself."""

    def __init__(self, path: StrPath) -> None:
        require_readable([path])
        self.path, self.name = os.path.abspath(path), display_name(path)
        self._open: tuple[BinaryIO, h5py.File] | None = None
        self._datasets: dict[str, h5py.Dataset] = {}
        self._process, self._state = 0, _state(os.stat(path))
        self.attributes: dict[str, Any] = {}
        with self._reading() as datasets:
            self.names, self._length = set(datasets), count_records(datasets)

    def __len__(self) -> int:
        return self._length

    def read(self, start: int, stop: int, names: Collection[str] | None = None) -> Columns:
        """A run of records: all the columns, or those of `names` that are there, with offsets named too."""
        with self._reading() as datasets:
            return slice_columns({n: data for n, data in datasets.items() if names is None or n in names}, start, stop)

    def column(self, name: str) -> Array:
        with self._reading() as datasets:
            return np.asarray(datasets[name])

    def block(self, start: int) -> Columns:
        return self.read(start, min(start + BLOCK, len(self)))

    def blocks(self) -> Iterator[Columns]:
        return map(self.block, range(0, len(self), BLOCK))

    def close(self) -> None:
        if self._open is not None and self._process == os.getpid():
            self._open[1].close()
            self._open[0].close()
        self._open, self._datasets = None, {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_open": None, "_datasets": {}}

    @contextlib.contextmanager
    def _reading(self) -> Iterator[dict[str, h5py.Dataset]]:
        try:
            if self._open is None or self._process != os.getpid():
                # Given a path, HDF5 would lock it, and share it with the program's own h5py, whose flags may differ.
                stream = open(self.path, "rb", buffering=0)  # noqa: SIM115
                if _state(os.fstat(stream.fileno())) != self._state:
                    stream.close()
                    raise StoreError(f"{self.name}: the store has been rebuilt since it was opened; open it again")
                file = h5py.File(stream, "r")
                self._open, self._process, self.attributes = (stream, file), os.getpid(), dict(file.attrs)
                self._datasets = {name: file[name] for name in file}
            yield self._datasets
        except (OSError, KeyError, RuntimeError) as error:
            raise StoreError(f"{self.name}: the store is cut off or damaged ({error}); build it again") from error


def _state(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns
