"""The files in a folder of documents."""

import os
import re
from pathlib import Path

from qagn.corpus.documents.passages import Skipped
from qagn.records.files import display_name

# What git, macOS, Windows, Word and Spark leave about, which nobody would miss.
_LITTER = re.compile(r"\.git\w*|\.DS_Store|\._.*|__MACOSX|Thumbs\.db|desktop\.ini|~\$.*|\.~lock\..*|_SUCCESS|\..*\.crc")
# Sphinx keeps a second copy of each page in _sources, and Spark its unfinished output in _temporary.
_TOOL_FILES = ("_sources", "_static", "_temporary", "_delta_log", "node_modules", "404.html", "search_index.json")
_SPHINX_PAGES = ("genindex.html", "py-modindex.html", "search.html")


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
                    if _LITTER.fullmatch(entry.name):
                        continue
                    if entry.name.startswith("."):
                        skipped(f"{display_name(entry)}: is hidden")
                    elif _is_a_tools_own(path / entry.name):
                        skipped(f"{display_name(entry)}: is a tool's own, and no document")
                    else:
                        (links if entry.is_symlink() else waiting).append(path / entry.name)
            elif path.is_file():
                files.append(path)
            else:
                skipped(f"{display_name(path)}: is not a regular file")
        except OSError as error:
            cause = "is a link that leads nowhere" if os.path.islink(path) and not os.path.exists(path) else None
            skipped(f"{display_name(path)}: {cause or error.strerror}")
    return sorted(files)


def _is_a_tools_own(path: Path) -> bool:
    if path.name in _SPHINX_PAGES:
        return path.with_name("searchindex.js").exists()
    return path.name in _TOOL_FILES
