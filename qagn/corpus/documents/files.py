"""The passages of a folder's files, with their links to one another."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from qagn.corpus.documents.formats import is_page, read_page
from qagn.corpus.documents.links import Targets
from qagn.corpus.documents.pages import Piece, pieces_of
from qagn.corpus.documents.passages import LONGEST_TITLE, Passage, Skipped
from qagn.corpus.documents.rows import file_passages
from qagn.corpus.documents.titles import titled
from qagn.errors import InputError, MissingExtraError
from qagn.records.files import display_name

_ROW_SUFFIXES = (".jsonl", ".ndjson", ".json", ".parquet")


def holds_documents(file: Path) -> bool:
    return is_page(file) or file.name.lower().removesuffix(".gz").endswith(_ROW_SUFFIXES)


def passages_of_files(folder: Path, files: list[Path], skipped: Skipped) -> Iterator[Passage]:
    """A page that links by title is read again at the end, when all titles are known, so that no text is held."""
    documents = {file: display_name(file.relative_to(folder).as_posix()) for file in files}
    targets = Targets(document for file, document in documents.items() if is_page(file))
    postponed: list[Path] = []
    for file, document in documents.items():
        if not is_page(file):
            yield from _row_passages(file, document, skipped)
            continue
        pieces, titles = _read(file, skipped)
        targets.add_titles(document, titles)
        if any(targets.needs_titles(link.address, document) for piece in pieces for link in piece.text.links):
            postponed.append(file)
        else:
            yield from _linked(pieces, document, targets)
    for file in postponed:
        yield from _linked(_read(file, lambda _: None)[0], documents[file], targets)


def _row_passages(file: Path, document: str, skipped: Skipped) -> Iterator[Passage]:
    if not holds_documents(file):
        skipped(f"{display_name(file)}: is not Markdown, HTML, text, reStructuredText, PDF, .docx, JSON or Parquet")
        return
    try:
        yield from file_passages(file, f"{document}:", skipped)
    except InputError as error:
        skipped(str(error))
    except MissingExtraError as error:
        skipped(f"{display_name(file)}: {error}")


def _read(file: Path, skipped: Skipped) -> tuple[list[Piece], list[str]]:
    """The page's pieces, and the names that it goes by."""
    try:
        page = read_page(file)
    except InputError as error:
        skipped(str(error))
        return [], []
    title, blocks = titled(page, PurePosixPath(display_name(Path(os.path.abspath(file)).as_posix())))
    pieces = list(pieces_of(title[:LONGEST_TITLE], blocks))
    for fault in page.faults if pieces else [*page.faults, "has no text"]:
        skipped(f"{display_name(file)}: {fault}")
    return pieces, [title, *page.aliases]


def _linked(pieces: list[Piece], document: str, targets: Targets) -> Iterator[Passage]:
    for place, (title, text) in enumerate(pieces):
        found = dict.fromkeys(targets.find(link.address, document) for link in text.links)
        yield Passage(document, title, text.words, place, tuple(link for link in found if link and link != document))
