"""Runs a job's chunks on a Dask cluster, and gives their results back in order."""

import contextlib
import functools
import itertools
import os
import pickle
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import Any

from qagn import __version__, _core
from qagn.errors import QagnError, import_extra
from qagn.graph.source import Chunk, RangeChunk, StoreChunk, TextChunk, open_chunks, skipping
from qagn.graph.workers import in_order
from qagn.records.files import StrPath, display_name
from qagn.records.inputs import CHUNK_BYTES
from qagn.records.progress import Progress
from qagn.records.ranges import Survey, has_ranges, survey

_TASK_SCALE = 4  # a task costs Dask some milliseconds, so it holds several chunks' records
_RANGES_PER_TASK = 8  # and a survey, which is far quicker, covers several such tasks
_TASKS_PER_THREAD = 3
_VERSION = (__version__, _core.COLUMNS)
_SETTING_UP = threading.Lock()


class ClusterError(QagnError):
    """The scheduler can't be reached, or its workers can't do the job."""


@dataclass(frozen=True)
class SharedFile:
    """A worker reads a file itself only where it finds the very same one."""

    path: str
    state: tuple[int, int] | None

    @classmethod
    def at(cls, path: StrPath) -> "SharedFile":
        try:
            status = os.stat(path)
        except OSError:
            return cls(os.path.abspath(path), None)
        return cls(os.path.abspath(path), (status.st_size, status.st_mtime_ns) if os.access(path, os.R_OK) else None)

    def is_here(self) -> bool:
        return self == self.at(self.path)


class Cluster:
    def __init__(self, address: str, set_up: Callable[[], Callable[[Chunk], Any]], progress: Progress) -> None:
        """Each worker calls `set_up` once, for the function that it then applies to chunks."""
        self._distributed = import_extra("distributed", "dask")
        self._address, self._set_up, self._progress = address, set_up, progress

    def run(self, inputs: Iterable[StrPath], skip: int, scale: float = 1) -> Iterator[Any]:
        """As mapping the function over `open_chunks`."""
        with self._connected() as client:
            with warnings.catch_warnings(action="ignore"):  # a model is a large task, and is meant to be
                # Unlike scattered data, a task is run again if every worker that held its result dies.
                work = client.submit(tuple, (uuid.uuid4().hex, pickle.dumps(self._set_up)), pure=False)

            def window() -> int:
                return _TASKS_PER_THREAD * max(sum(threads().values()), 1)

            threads = _now_and_then(client.nthreads)
            if not threads():
                self._progress.note(f"{self._address}: waiting for a worker to join")
            chunks = (chunk for path in inputs for chunk in _chunks_of(client, path, scale * _TASK_SCALE, window))
            yield from in_order(lambda chunk: _Task(client, work, chunk), skipping(chunks, skip), window)

    @contextlib.contextmanager
    def _connected(self) -> Iterator[Any]:
        try:
            client = self._distributed.Client(self._address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ClusterError(f"--scheduler {self._address}: no Dask scheduler answers there ({error})") from error
        try:
            with client:
                yield client
        except (self._distributed.KilledWorker, CancelledError, OSError) as error:
            cause = str(error).splitlines()[0] if str(error) else type(error).__name__
            raise ClusterError(f"{self._address}: the cluster failed ({cause}); run it again to go on") from error


class _Task:
    """A chunk that lies in a file is sent by its place, and by its records only to a worker that lacks the file."""

    def __init__(self, client: Any, work: Any, chunk: Chunk) -> None:
        self._submit, self._chunk = functools.partial(client.submit, _apply, _VERSION, work, pure=False), chunk
        path = (
            chunk.path if isinstance(chunk, RangeChunk) else chunk.store.path if isinstance(chunk, StoreChunk) else ""
        )
        self._future = self._send(chunk, SharedFile.at(path) if path else None)

    def done(self) -> bool:
        return bool(self._future.done())

    def result(self) -> Any:
        if (result := self._future.result()) is None:
            result = self._send(TextChunk(self._chunk.entries), None).result()
        return result

    def _send(self, chunk: Chunk, file: SharedFile | None) -> Any:
        # As bytes, which Dask needn't search for tasks.
        return self._submit(pickle.dumps((chunk, file)))


@dataclass(frozen=True)
class _Ranges:
    file: SharedFile
    starts: range

    def __len__(self) -> int:
        return len(self.starts)

    def __call__(self) -> list[Survey | None]:
        if not self.file.is_here():
            return [None]
        return [survey(self.file.path, start, start + self.starts.step) for start in self.starts]


def _chunks_of(client: Any, path: StrPath, scale: float, window: Callable[[], int]) -> Iterator[Chunk]:
    """Workers count the records and lines of JSON Lines. From any range that they can't, the client reads on."""
    records, line = 0, 1
    if has_ranges(path):
        file, starts = SharedFile.at(path), range(0, os.path.getsize(path), int(CHUNK_BYTES * scale))
        tasks = (_Ranges(file, starts[n : n + _RANGES_PER_TASK]) for n in range(0, len(starts), _RANGES_PER_TASK))
        surveys = in_order(
            lambda task: client.submit(task, key=f"survey-{uuid.uuid4().hex}", priority=1), tasks, window
        )
        for found in itertools.chain.from_iterable(surveys):
            if found is None:
                break
            if found.records:
                yield RangeChunk(file.path, display_name(path), found, line)
            records, line = records + found.records, line + found.lines
        else:
            return
    yield from open_chunks([path], records, scale)


def _now_and_then(ask: Callable[[], Any]) -> Callable[[], Any]:
    cached = functools.lru_cache(1)(lambda _: ask())
    return lambda: cached(time.monotonic() // 2)


@dataclass(frozen=True)
class _Work:
    job: str
    set_up: bytes = field(compare=False)


@functools.lru_cache(2)
def _function(work: _Work) -> Any:
    return pickle.loads(work.set_up)()


def _apply(version: tuple[Any, ...], work: tuple[str, bytes], task: bytes) -> Any:
    """On a worker. None where the chunk's file isn't there."""
    if version != _VERSION:
        raise ClusterError(f"a worker has qagn {__version__}, and the client {version[0]}; install the same on both")
    chunk, file = pickle.loads(task)
    if file is not None and not file.is_here():
        return None
    with _SETTING_UP:
        function = _function(_Work(*work))
    return function(chunk)
