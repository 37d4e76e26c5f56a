"""The folder in which an output is made, OUTPUT.partial, so that a job can stop at any moment and go on later."""

import contextlib
import hashlib
import os
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import filelock
import msgspec

from qagn import __version__, _core
from qagn.errors import OutputError
from qagn.records.atomic import publish, writing
from qagn.records.files import StrPath, display_name, file_states, split_set
from qagn.records.narrativeqa import is_narrativeqa, summaries_of
from qagn.records.progress import Progress

State = TypeVar("State")
_LOCK, _STATE, _PREFIX = "qagn.lock", "state", "qagn-"


def job_identity(files: list[StrPath], *options: object) -> str | None:
    """Equal for two runs only where the second may go on from the first. None if a file is a pipe."""
    states = file_states([*files, *(summaries_of(file) for file in files if is_narrativeqa(file))])
    identity = (__version__, _core.COLUMNS, states, [split_set(file)[1] for file in files], options)
    return None if states is None else hashlib.sha256(ascii(identity).encode()).hexdigest()


class Workspace(Generic[State]):
    """Held by one job at a time. It touches no file in the folder but those that it named."""

    def __init__(self, output: StrPath, identity: str | None, state_type: type[State]) -> None:
        self._name, self.output = display_name(output), Path(output).resolve()
        self.folder = self.output.with_name(self.output.name + ".partial")
        self._identity, self._state_type = identity, state_type
        self._lock = filelock.FileLock(self.folder / _LOCK, timeout=0)
        self.state: State | None = None  # as an earlier run of this very job saved it
        self.restarted = False  # whether an earlier run's work was thrown away

    def __enter__(self) -> Self:
        with writing(self._name):
            self.folder.mkdir(mode=0o700, exist_ok=True)
            try:
                self._lock.acquire()
            except filelock.Timeout:
                raise OutputError(f"{self._name}: another job is writing it; wait, or name another output") from None
            with contextlib.suppress(FileNotFoundError, msgspec.DecodeError):
                identity, state = msgspec.json.decode(
                    self.file(_STATE).read_bytes(), type=tuple[str | None, msgspec.Raw]
                )
                self.restarted = True
                if identity is not None and identity == self._identity:
                    self.state, self.restarted = msgspec.json.decode(state, type=self._state_type), False
            if self.state is None:
                self.clear()
        return self

    def __exit__(self, *_: Any) -> None:
        unused = not self.file(_STATE).exists()
        if unused:
            self.clear()
            # While it is held, so that no other job can be holding the file that goes.
            with contextlib.suppress(OSError):
                os.unlink(self._lock.lock_file)
        self._lock.release()
        if unused:
            with contextlib.suppress(OSError):
                self.folder.rmdir()

    def file(self, name: str) -> Path:
        return self.folder / f"{_PREFIX}{name}"

    def save(self, state: State) -> None:
        """Call it once the work that `state` counts is on disk."""
        draft = self.file(f"{_STATE}.draft")
        draft.write_bytes(msgspec.json.encode((self._identity, state)))
        publish(draft, self.file(_STATE))

    def start_afresh(self) -> None:
        """For a job that finds its saved work gone or damaged."""
        self.state, self.restarted = None, True
        self.clear()

    def announce(self, progress: Progress, done: str) -> None:
        if self.restarted:
            progress.note(f"{self._name}: starting afresh, as the unfinished job had another input, model or options")
        elif self.state is not None:
            progress.note(f"{self._name}: resuming after {done}")

    def finish(self, result: Path) -> None:
        publish(result, self.output)
        self.clear()

    def clear(self) -> None:
        self.file(_STATE).unlink(missing_ok=True)
        for file in self.folder.glob(f"{_PREFIX}*"):
            file.unlink()
