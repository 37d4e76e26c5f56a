"""Input files: their names, their state and their bytes."""

import contextlib
import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import cast

from qagn.errors import InputError

StrPath = str | os.PathLike[str]
STDIN = "-"


def split_set(path: StrPath) -> tuple[StrPath, str | None]:
    """`qaps.csv#valid` is a file, and one of the sets in it."""
    file, mark, name = os.fspath(path).rpartition("#")
    return (file, name) if mark and name in ("train", "valid", "test") and not os.path.exists(path) else (path, None)


def display_name(path: StrPath) -> str:
    """The path as text that can be written anywhere, whatever the locale made of its bytes."""
    return "<stdin>" if path == STDIN else os.fsencode(path).decode(errors="replace")


def starts_with(path: StrPath, magic: bytes) -> bool:
    """False for a pipe, which looking would use up."""
    if path == STDIN or not os.path.isfile(path):
        return False
    with open_bytes(path) as file:
        return file.read(len(magic)) == magic


def require_readable(paths: Iterable[StrPath]) -> None:
    """Fail before the work starts, and not hours into it."""
    for path, _ in map(split_set, paths):
        if path != STDIN and not os.access(path, os.R_OK):
            cause = "permission denied" if os.path.exists(path) else "no such file"
            raise InputError(f"{display_name(path)}: {cause}")


def file_states(paths: Iterable[StrPath]) -> list[tuple[str, int, int, int]] | None:
    """Differs once any of the files, or of the files in the folders, has changed. None if one is a pipe."""
    states = []
    for path, _ in map(split_set, paths):
        if path == STDIN or not (os.path.isfile(path) or os.path.isdir(path)):
            return None
        for file in files_under(Path(path), strict=False) if os.path.isdir(path) else [Path(path)]:
            if file.is_file():
                status = file.stat()
                states.append((display_name(file.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return states


def files_under(folder: Path, hidden: Callable[[str], bool] = lambda _: False, *, strict: bool = True) -> list[Path]:
    """Sorted. Links are followed, and a folder that several lead to is listed once.

    If `strict`, a folder that can't be listed is an InputError.
    """

    def unlistable(error: OSError) -> None:
        if strict:
            raise InputError(f"{display_name(error.filename)}: {error.strerror}")

    files, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=unlistable, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        # A link comes last, so that `latest -> day=3` doesn't hide the partition's own name.
        folders[:] = sorted((n for n in folders if not hidden(n)), key=lambda n: (Path(parent, n).is_symlink(), n))
        files += [Path(parent, name) for name in names if not hidden(name)]
    return sorted(files)


def open_bytes(path: StrPath) -> io.BufferedReader:
    try:
        return open(0, "rb", closefd=False) if path == STDIN else open(path, "rb")
    except OSError as error:
        raise InputError(f"{display_name(path)}: {error.strerror}") from error


@contextlib.contextmanager
def decompressed(file: io.BufferedReader, name: str) -> Iterator[io.BufferedReader]:
    """The file's bytes, through gzip where it is gzipped, whatever its extension."""
    try:
        yield cast(io.BufferedReader, gzip.GzipFile(fileobj=file)) if file.peek(2)[:2] == b"\x1f\x8b" else file
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name}: the gzip data is cut off or damaged ({error}); copy the file again") from error
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error
