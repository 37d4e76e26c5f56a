"""A corpus's documents, as passages. docs/documents.md gives the rules.

A file is parsed into blocks (formats/), and the blocks are put into sentences and cut to size (pages.py). The rows of
JSON, Parquet and DataFrames are text already, and take a shorter way (rows.py).
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qagn.corpus.documents.files import holds_documents, passages_of_files
from qagn.corpus.documents.folders import list_files
from qagn.corpus.documents.formats import is_page
from qagn.corpus.documents.passages import Passage, Skipped
from qagn.corpus.documents.rows import file_passages, object_passages
from qagn.records.files import StrPath, require_readable

__all__ = ["Passage", "corpus_files", "read_passages"]


def read_passages(corpus: Any, skipped: Skipped) -> Iterator[Passage]:
    """The passages of a path, a list or a DataFrame. `skipped` is told of each file or line left out, and why."""
    if not isinstance(corpus, str | os.PathLike):
        return object_passages(corpus, skipped)
    require_readable([corpus])
    path = Path(corpus)
    if path.is_dir():
        return passages_of_files(path, list_files(path, skipped), skipped)
    return passages_of_files(path.parent, [path], skipped) if is_page(path) else file_passages(corpus, "", skipped)


def corpus_files(path: StrPath) -> list[Path]:
    """The files that the passages depend on."""
    if not os.path.isdir(path):
        return [Path(path)]
    return list(filter(holds_documents, list_files(Path(path), lambda _: None)))
