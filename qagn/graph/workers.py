"""Runs chunks on several threads and gives their results back in order. The C++ core, numba and torch free the GIL."""

import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item", bound=Sized)
Result = TypeVar("Result")


@functools.cache
def usable_cpus() -> int:
    """Less than the machine's under an affinity mask or a container's quota."""
    import loky

    return int(loky.cpu_count())


def in_order(submit: Callable[[Item], "Future[Result]"], chunks: Iterable[Item], in_flight: int) -> Iterator[Result]:
    """An empty chunk says that the next may be long in coming. If `chunks` fails, all earlier results come first."""
    pending: deque[Future[Result]] = deque()
    chunks, failure = iter(chunks), None
    try:
        while True:
            try:
                chunk = next(chunks)
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            if len(chunk):
                pending.append(submit(chunk))
            while pending and (not len(chunk) or len(pending) >= in_flight or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
    if failure is not None:
        raise failure


def map_on_threads(
    work: Callable[[Item], Result], chunks: Iterable[Item], threads: int, prepare: Callable[[], Any] | None = None
) -> Iterator[Result]:
    """`prepare` runs once on each thread."""
    pool = ThreadPoolExecutor(threads, "qagn", prepare)
    try:
        yield from in_order(functools.partial(pool.submit, work), chunks, 2 * threads)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
