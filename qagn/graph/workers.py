"""Runs chunks on several threads and gives their results back in order. The C++ core, numba and torch free the GIL."""

import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item", bound=Sized)
Result = TypeVar("Result")


@functools.cache
def usable_cpus() -> int:
    """Less than the machine's under an affinity mask or a container's quota."""
    import loky

    return int(loky.cpu_count())


def map_on_threads(
    work: Callable[[Item], Result], chunks: Iterable[Item], threads: int, prepare: Callable[[], Any] | None = None
) -> Iterator[Result]:
    """`prepare` runs once on each thread."""
    pool = ThreadPoolExecutor(threads, "qagn", prepare)
    try:
        yield from in_order(lambda chunk: pool.submit(work, chunk), chunks, lambda: 2 * threads)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_order(submit: Callable[[Item], Any], chunks: Iterable[Item], window: Callable[[], int]) -> Iterator[Any]:
    """The results of the futures that `submit` gives, with at most `window` of them in flight.

    An empty chunk says that the next may be long in coming. If `chunks` fails, all earlier results come first.
    """
    pending: deque[Any] = deque()
    failures: list[Exception] = []

    def until_failure() -> Iterator[Item]:
        try:
            yield from chunks
        except Exception as error:
            failures.append(error)

    for chunk in until_failure():
        if len(chunk):
            pending.append(submit(chunk))
        while pending and (not len(chunk) or len(pending) >= window() or pending[0].done()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
    if failures:
        raise failures[0]
