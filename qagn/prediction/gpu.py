"""The threads that answer batches on a GPU, and what they do when it is full."""

import contextlib
import functools
import threading
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import torch

from qagn.errors import DeviceWarning
from qagn.graph.batch import Batch
from qagn.layers.cores import use_one_core
from qagn.layers.devices import out_of_memory, require_unforked
from qagn.prediction.splitting import Attempt, answer_in_parts
from qagn.records.record import Refusal
from qagn.records.rows import Answer

PATIENCE_SECONDS, PAUSE_SECONDS = 60.0, 0.5
_MOST_THREADS = 32  # torch has this many streams for a GPU


class Turns:
    """Any number go together, or one goes alone. One that waits to go alone holds back those that come later."""

    def __init__(self) -> None:
        self._door, self._changed, self._inside = threading.Lock(), threading.Condition(), 0

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        with self._door, self._changed:
            self._inside += 1
        try:
            yield
        finally:
            with self._changed:
                self._inside -= 1
                self._changed.notify()

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        with self._door:
            with self._changed:
                self._changed.wait_for(lambda: not self._inside)
            yield


class Gpu:
    """Each thread has a stream, so that its copies and waits overlap with the others' kernels.

    The threads last, whichever threads call: torch keeps a cuBLAS workspace, of 32 MB on an H100, for every pair of
    thread and stream that it has seen.
    """

    def __init__(self, device: torch.device) -> None:
        self._device, self._turns, self._gave_up = device, Turns(), 0.0
        self._streams = [torch.cuda.Stream(device) for _ in range(_MOST_THREADS)]
        self._pool = ThreadPoolExecutor(_MOST_THREADS, "qagn-gpu", self._begin_thread)

    def answer(self, attempt: Attempt, batch: Batch) -> list[Answer | Refusal]:
        """Raises OutOfMemoryError if the GPU stays full."""
        require_unforked()
        return self._pool.submit(self._answer, attempt, batch, time.monotonic()).result()

    def _begin_thread(self) -> None:
        use_one_core()
        # For good: leaving torch.cuda.stream() would go back to GPU 0, and so take memory there.
        torch.cuda.set_device(self._device)
        torch.cuda.set_stream(self._streams.pop())

    def _answer(self, attempt: Attempt, batch: Batch, asked: float) -> list[Answer | Refusal]:
        with self._turns.together():
            if (outcomes := attempt(batch)) is not None:
                return outcomes
        with self._turns.alone():
            return answer_in_parts(functools.partial(self._patiently, attempt, asked), batch)

    def _patiently(self, attempt: Attempt, asked: float, batch: Batch) -> list[Answer | Refusal] | None:
        """A single record is to blame only if there was room, both before and after it failed."""
        # Batches that stood behind one that gave up have waited as long as it did.
        deadline = time.monotonic() + (PATIENCE_SECONDS if asked > self._gave_up else 0)
        while True:
            had_room = self._has_room()
            if (outcomes := attempt(batch)) is not None:
                return outcomes
            if len(batch.records) > 1 or (had_room and self._has_room()):
                return None
            if time.monotonic() >= deadline:
                self._gave_up = time.monotonic()
                raise out_of_memory(self._device, f"and stayed full for {PATIENCE_SECONDS:.0f} seconds")
            message = f"{self._device} is full; waiting up to {PATIENCE_SECONDS:.0f} seconds for room"
            warnings.warn(message, DeviceWarning, stacklevel=1)
            time.sleep(PAUSE_SECONDS)

    def _has_room(self) -> bool:
        """Whether this process could have half of the GPU's memory."""
        torch.cuda.empty_cache()
        free, total = torch.cuda.mem_get_info(self._device)
        allowed = total * torch.cuda.get_per_process_memory_fraction(self._device)
        return bool(min(free, allowed - torch.cuda.memory_reserved(self._device)) >= total / 2)


@functools.cache
def gpu_for(device: torch.device) -> Gpu:
    """All predictors on a GPU share its threads."""
    return Gpu(device)
