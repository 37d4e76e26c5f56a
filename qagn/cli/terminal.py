"""Progress and messages, all on stderr."""

import contextlib
import sys
import time
from collections.abc import Mapping
from typing import Any, Self

from qagn.records.progress import Progress
from qagn.records.record import Refusal

PLAIN_LINE_SECONDS = 10.0
_REFUSALS_SHOWN = 20


class Terminal(Progress):
    """A bar on a terminal, and an occasional plain line anywhere else."""

    def __init__(self, unit: str) -> None:
        self._unit, self._refusals = unit, 0
        self._bar: Any = None
        self._printed, self._interval = time.monotonic(), PLAIN_LINE_SECONDS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance(self, done: int, total: int | None = None) -> None:
        if sys.stderr.isatty():
            from tqdm import tqdm

            if self._bar is None:
                self._bar = tqdm(total=total, initial=done, unit=f" {self._unit}", leave=False, delay=0.5)
            self._bar.update(done - self._bar.n)
        elif time.monotonic() - self._printed > self._interval:
            self.note(f"{done:,}{f' of {total:,}' if total else ''} {self._unit}")
            self._printed, self._interval = time.monotonic(), min(2 * self._interval, 300)

    def note(self, message: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        with contextlib.suppress(OSError):  # a lost log is no reason to stop a job
            print(printable(message), file=sys.stderr, flush=True)

    def refused(self, refusal: Refusal) -> None:
        self._refusals += 1
        if self._refusals <= _REFUSALS_SHOWN:
            self.note(str(refusal))
        elif self._refusals == _REFUSALS_SHOWN + 1:
            self.note("more records are refused; they are counted at the end")


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def by_code(counts: Mapping[str, int]) -> str:
    return f" ({', '.join(f'{count:,} {code}' for code, count in sorted(counts.items()))})" if counts else ""
