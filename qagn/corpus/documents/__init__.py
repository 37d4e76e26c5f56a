"""A corpus's documents, as passages."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qagn.corpus.documents.folders import list_files
from qagn.corpus.documents.passages import Passage, Skipped, split_text
from qagn.corpus.documents.rows import file_passages, object_passages
from qagn.errors import InputError
from qagn.records.files import StrPath, display_name
from qagn.records.reader import read_objects
from qagn.records.record import as_text

__all__ = ["Passage", "corpus_files", "read_passages"]

_ROWS = (".jsonl", ".json", ".jsonl.gz", ".json.gz", ".parquet")
_PAGES = (".txt", ".md")


def read_passages(corpus: Any, skipped: Skipped) -> Iterator[Passage]:
    """The passages of a path, a list or a DataFrame. `skipped` is told of each file or line left out, and why."""
    if not isinstance(corpus, str | os.PathLike):
        return object_passages(corpus, skipped)
    return _folder_passages(Path(corpus), skipped) if os.path.isdir(corpus) else file_passages(corpus, "", skipped)


def corpus_files(path: StrPath) -> list[Path]:
    """The files that the passages depend on."""
    files = list_files(Path(path), lambda _: None)
    return (
        [file for file in files if file.name.lower().endswith(_ROWS + _PAGES)] if os.path.isdir(path) else [Path(path)]
    )


def _folder_passages(folder: Path, skipped: Skipped) -> Iterator[Passage]:
    for file in list_files(folder, skipped):
        document = display_name(file.relative_to(folder).as_posix())
        try:
            if file.name.lower().endswith(_ROWS):
                yield from file_passages(file, f"{document}:", skipped)
            elif file.name.lower().endswith(_PAGES):
                title, text = display_name(file.stem).replace("_", " "), file.read_text("utf-8-sig")
                for place, (start, end) in enumerate(split_text(text)):
                    yield Passage(document, title, text[start:end], place)
            else:
                skipped(f"{display_name(file)}: is not of a kind that qagn reads")
        except InputError as error:
            skipped(str(error))
        except (OSError, UnicodeDecodeError) as error:
            skipped(f"{display_name(file)}: {error}")


def text_files(corpus: StrPath) -> list[Path]:
    files = (file for file in Path(corpus).rglob("*") if file.suffix.lower() in (".txt", ".md"))
    return sorted(file for file in files if file.is_file() and not file.name.startswith("."))


def read_documents(corpus: StrPath) -> Iterator[tuple[str, str]]:
    """Each title and text."""
    if files := text_files(corpus):
        for file in files:
            try:
                yield display_name(file.stem).replace("_", " "), file.read_text("utf-8-sig")
            except UnicodeDecodeError as error:
                raise InputError(f"{display_name(file)}: the file is not UTF-8; save it as UTF-8") from error
        return
    for document, place in read_objects(corpus):
        if document.get("title") is None or not isinstance(document.get("text"), str):
            raise InputError(f'{place}: a document needs a "title" and a "text", as strings')
        yield " ".join(as_text(document["title"]).split()), document["text"]
