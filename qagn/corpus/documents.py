"""A corpus's documents: JSON Lines of `title` and `text`, or a folder of text files named by title."""

from collections.abc import Iterator
from pathlib import Path

from qagn.errors import InputError
from qagn.records.files import StrPath, display_name
from qagn.records.reader import read_objects
from qagn.records.record import as_text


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
