"""Files that appear whole or not at all."""

import contextlib
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import filelock

from qagn.errors import OutputError
from qagn.records.files import StrPath, display_name, split_set

_DRAFT_SUFFIX, _DRAFT, _LOCK = ".qagn-draft", "draft", "lock"


def publish(draft: Path, path: Path) -> None:
    """Rename a finished file into place. It keeps the permissions of any file that it replaces."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    with contextlib.suppress(FileNotFoundError):
        shutil.copymode(path, draft)
    draft.replace(path)


def is_stream(path: StrPath) -> bool:
    """Whether the path is a pipe or a device, which must be written and not replaced."""
    descriptor = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))  # even when it leads to a file
    return descriptor or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))


@contextlib.contextmanager
def writing(path: StrPath) -> Iterator[None]:
    """Names the file in any failure to write it."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"{display_name(path)}: {os.strerror(error.errno) if error.errno else error}") from error


@contextlib.contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """An empty file to write to, which becomes `path` if the block ends well. Until then only its owner can read it."""
    with writing(path):
        if is_stream(path):
            yield Path(path)
            return
        target = Path(path).resolve()
        _remove_abandoned_drafts(target.parent)
        folder = Path(tempfile.mkdtemp(_DRAFT_SUFFIX, ".", target.parent))
        try:
            with filelock.FileLock(folder / _LOCK):
                draft = folder / _DRAFT
                draft.touch()
                usual_mode = draft.stat().st_mode  # under the umask, which a thread can't safely read
                _set_mode(draft, 0o600)
                yield draft
                _set_mode(draft, usual_mode)
                publish(draft, target)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned_drafts(parent: Path) -> None:
    """Those of killed processes. A draft is made only once its lock is held, so a free lock means a dead owner."""
    for folder in parent.glob(f".*{_DRAFT_SUFFIX}"):
        with contextlib.suppress(OSError):  # it is another user's, or still being written
            if not folder.is_symlink() and (folder / _DRAFT).exists():
                with filelock.FileLock(folder / _LOCK, timeout=0):
                    (folder / _DRAFT).unlink(missing_ok=True)
                shutil.rmtree(folder)


def _set_mode(file: Path, mode: int) -> None:
    with contextlib.suppress(OSError):  # some network and removable drives have no permissions
        file.chmod(stat.S_IMODE(mode))


def check_output(output: StrPath, inputs: Iterable[StrPath]) -> None:
    """Refuse, before the work starts, an output file that can't be made or that is one of the inputs."""
    if os.path.isdir(output):
        raise OutputError(f"{display_name(output)}: is a folder; name a file")
    if not is_stream(output) and not Path(output).resolve().parent.is_dir():
        raise OutputError(f"{display_name(output)}: its folder doesn't exist")
    if is_stream(output) and not os.path.isfile(output):
        return
    for source, _ in map(split_set, inputs):
        with contextlib.suppress(OSError):
            status = os.fstat(0) if source == "-" else os.stat(source)
            inside = os.path.isdir(source) and Path(output).resolve().is_relative_to(Path(source).resolve())
            if inside or os.path.samestat(status, os.stat(output)):
                raise OutputError(
                    f"{display_name(output)}: the output is also an input, or inside one; name another file"
                )
