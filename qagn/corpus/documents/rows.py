"""Documents that come as rows: of JSON Lines, JSON, Parquet, a list or a DataFrame."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from qagn.corpus.documents.passages import LONGEST_TITLE, Passage, Skipped, size_of, split_text
from qagn.errors import InputError, RecordError
from qagn.records.files import StrPath, display_name
from qagn.records.frames import column_rows, frame_rows
from qagn.records.inputs import read_chunks
from qagn.records.record import as_text

TEXT_FIELDS = ("text", "contents", "content", "page_content", "passage", "paragraph_text", "body")
_ID_FIELDS = ("_id", "id", "docid", "doc_id", "idx")
_FIELDS = frozenset((*TEXT_FIELDS, *_ID_FIELDS, "title", "metadata"))
# Whoever made a retrieval corpus has cut it already, and labels refer to those passages.
_MOST_WORDS_KEPT_WHOLE = 500
_SURELY_SHORT = 2500  # characters; it saves counting the words of nearly every row

# A row's line, its value, and the id that it has as the value of a dict.
_Row = tuple[int, Any, str | None]


def file_passages(path: StrPath, prefix: str, skipped: Skipped) -> Iterator[Passage]:
    """A row with no id is named by `prefix` and its line."""
    name = display_name(path)
    return _passages(_file_rows(path, skipped), prefix, f"{name}:", skipped)


def object_passages(corpus: Any, skipped: Skipped) -> Iterator[Passage]:
    """A row with no id is named by its position, counted from 0 as Python does."""
    rows = frame_rows(corpus)
    if rows is None and isinstance(corpus, Mapping):
        if not any(field in corpus for field in TEXT_FIELDS):
            return _passages(_keyed_rows(corpus, 0), "", "document ", skipped)
        rows = column_rows(corpus) or iter([dict(corpus)])
    if rows is None and (isinstance(corpus, bytes) or not isinstance(corpus, Iterable)):
        raise InputError(f"the corpus is of type {type(corpus).__name__}; expected a path, a list or a DataFrame")
    numbered = ((number, _encodable(row), None) for number, row in enumerate(rows or corpus))
    return _passages(numbered, "", "document ", skipped)


def _file_rows(path: StrPath, skipped: Skipped) -> Iterator[_Row]:
    line = 0
    for chunk in read_chunks(path):
        for entry in chunk:
            first, line = not line, max(entry.line, line + 1)  # an array may be all on one line
            try:
                row = entry.decode()
            except RecordError as error:
                skipped(f"{entry.file}:{entry.line}: {error}")
                continue
            if first and _is_keyed(row):
                yield from _keyed_rows(row, line)
            else:
                yield line, row, None
    if not line:
        skipped(f"{display_name(path)}: has no rows")


def _is_keyed(row: Any) -> bool:
    """One object for the whole corpus: BEIR's {id: document}, or HippoRAG's {title: sentences}."""
    if not isinstance(row, dict) or not row or not _FIELDS.isdisjoint(row):
        return False
    return all(isinstance(value, list) or (isinstance(value, dict) and "text" in value) for value in row.values())


def _keyed_rows(documents: Mapping[Any, Any], line: int) -> Iterator[_Row]:
    for key, value in documents.items():
        row = {"title": key, "text": value} if isinstance(value, list) else value
        yield line, _encodable(row), as_text(key)


def _encodable(row: Any) -> Any:
    """Python's strings, unlike a file's, can hold half of a surrogate pair."""
    if isinstance(row, str):
        return row if row.isascii() else row.encode(errors="replace").decode()
    if isinstance(row, Mapping):
        return {field: _encodable(value) for field, value in row.items()}
    if hasattr(row, "page_content"):  # LangChain's Document
        return _encodable(vars(row))
    return [_encodable(item) for item in row] if isinstance(row, list) and row and isinstance(row[0], str) else row


def _passages(rows: Iterable[_Row], prefix: str, where: str, skipped: Skipped) -> Iterator[Passage]:
    previous, place = None, 0
    for line, row, key in rows:
        try:
            own_id, title, text = _fields_of(row)
        except InputError as error:
            skipped(f"{where}{line}: {error}" if key is None else f'{where}{line}: "{key}": {error}')
            continue
        document = own_id or key or f"{prefix}{line}"
        if document != previous:
            previous, place = document, 0
        if len(text) <= _SURELY_SHORT or size_of(text) <= _MOST_WORDS_KEPT_WHOLE:
            yield Passage(document, title, text, place)
            place += 1
            continue
        for start, end in split_text(text):
            yield Passage(document, title, text[start:end], place)
            place += 1


def _fields_of(row: Any) -> tuple[str, str, str]:
    """The id, title and text. The first two may be empty."""
    if not isinstance(row, dict):
        if not isinstance(row, str):
            raise InputError('expected an object with a "text", or a string')
        row = {"text": row}
    title, text = row.get("title"), row.get("text")
    if not isinstance(text, str) or not text or text.isspace():
        title, text = _unusual_text(row)
    if title is None and isinstance(metadata := row.get("metadata"), dict):
        title = metadata.get("title")
    title = " ".join(title.split()) if isinstance(title, str) else _scalar(title)
    for field in _ID_FIELDS:
        if field in row and (own_id := _scalar(row[field])):
            return own_id, title, text
    return "", title, text


def _unusual_text(row: dict[str, Any]) -> tuple[Any, str]:
    """The title and text of a row whose "text" is not a string of words."""
    title = row.get("title")
    field = next((field for field in TEXT_FIELDS if row.get(field) not in (None, "")), None)
    if field is None and not any(field in row for field in TEXT_FIELDS):
        raise InputError(f'the document has no "text"; its fields are: {", ".join(map(str, list(row)[:10]))}')
    text = row[field] if field else ""
    if isinstance(text, list) and all(isinstance(sentence, str) for sentence in text):
        text = " ".join(sentence.strip() for sentence in text)
    if not isinstance(text, str):
        raise InputError(f'"{field}" is not a string')
    if field == "contents":  # FlashRAG and Pyserini put the title on its first line
        first, _, rest = text.partition("\n")
        name = first[1:-1].replace('""', '"') if len(first) > 1 and first[0] == first[-1] == '"' else first
        if rest.strip() and (name == title or (title is None and _is_title_line(first))):
            title, text = name, rest
    if not text.strip():
        raise InputError("the document's text is empty")
    return title, text


def _is_title_line(line: str) -> bool:
    ends_sentence = line.endswith((".", ",", ":")) and not line.istitle()
    return len(line) <= LONGEST_TITLE and (line.endswith('"') or (len(line.split()) <= 16 and not ends_sentence))


def _scalar(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict):  # MongoDB's {"$oid": ...}
        return _scalar(value.get("$oid"))
    return "" if value is None or value != value else as_text(value)
