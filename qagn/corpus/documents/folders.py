"""The files in a folder of documents."""

import os
from pathlib import Path

from qagn.corpus.documents.passages import Skipped
from qagn.records.files import display_name


def list_files(folder: Path, skipped: Skipped) -> list[Path]:
    """Those that aren't hidden, in order. Symbolic links are followed, and each file is listed once.

    They are followed last, so that a file in the folder goes by its own path and not by a link's.
    """
    files: list[Path] = []
    seen: dict[tuple[int, int], Path] = {}
    waiting: list[Path] = [folder]
    links: list[Path] = []
    while waiting or links:
        path = (waiting or links).pop()
        try:
            status = path.stat()
            first = seen.setdefault((status.st_dev, status.st_ino), path) if status.st_ino else path
            if first != path and (path.is_dir() or path.is_symlink()):
                skipped(f"{display_name(path)}: is a link to {display_name(first)}, which is read already")
            elif path.is_dir():
                for entry in sorted(os.scandir(path), key=lambda entry: entry.name, reverse=True):
                    if not _is_hidden(entry.name):
                        (links if entry.is_symlink() else waiting).append(path / entry.name)
            elif path.is_file():
                files.append(path)
            else:
                skipped(f"{display_name(path)}: is not a regular file")
        except OSError as error:
            cause = "is a link that leads nowhere" if os.path.islink(path) and not os.path.exists(path) else None
            skipped(f"{display_name(path)}: {cause or error.strerror}")
    return sorted(files)


def _is_hidden(name: str) -> bool:
    """With Word's lock files, what macOS adds to a zip archive, and Spark's unfinished output."""
    return name.startswith((".", "~$")) or name in ("__MACOSX", "_temporary", "_SUCCESS", "_delta_log")
