"""Files that appear whole or not at all."""

import contextlib
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from qagn.errors import OutputError
from qagn.records.files import StrPath, display_name, split_set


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
    """A path to write to, which becomes `path` if the block ends well."""
    with writing(path):
        if is_stream(path):
            yield Path(path)
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}.draft")
        try:
            draft.unlink(missing_ok=True)  # from a killed process that had the same id
            yield draft
            publish(draft, target)
        finally:
            draft.unlink(missing_ok=True)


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
