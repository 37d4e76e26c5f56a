"""A record's supports, in the layouts that data sets and retrievers give them.

export/cpp/supports.cpp reads them by the same rules, and tests/records/table.jsonl holds the two together.
"""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import msgspec

from qagn import _core
from qagn.errors import RecordError
from qagn.records.values import as_text, is_number, present, require_text, wrong_type

SUPPORT_FIELDS = ("supports", "context", "paragraphs", "contexts", "ctxs", "passages", "documents")
_TEXT_FIELDS = ("text", "paragraph_text", "sentences", "content", "contents", "page_content", "passage", "body")
# A list or object saved as a string, as a table's cell holds one. Prose such as "[1] Paris is..." doesn't match.
_SERIALISED = re.compile(r"""[ \t\r\n]*(\[[ \t\r\n]*\][ \t\r\n]*\Z|[\[{][\[{ \t\r\n]*["'])""")
_DECODER = msgspec.json.Decoder(float_hook=Decimal)

_Support = tuple[str, str]  # its title, which may be empty, and its text


def read_supports(fields: Mapping[str, Any]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Titles and texts, from the first of SUPPORT_FIELDS that holds any. No titles where no support has one."""
    for name in SUPPORT_FIELDS:
        value = present(fields.get(name))
        if isinstance(value, list) and set(map(type, value)) == {str}:
            return (), tuple(value)
        if value is not None and (supports := _supports(value, f'"{name}"')):
            titles, texts = zip(*supports, strict=True)
            return titles if any(titles) else (), texts
    return (), ()


def _supports(value: Any, place: str) -> list[_Support]:
    if isinstance(value, str):
        require_text(value)
        if not _SERIALISED.match(value):
            return [("", text) for text in _core.split_articles(value)] if value.strip() else []
        try:
            value = _DECODER.decode(value)
        except (ValueError, ArithmeticError, RecursionError):
            raise RecordError("wrong_type", f"{place} is a list saved as text, but not as valid JSON") from None
    if isinstance(value, list | tuple):
        return [_support(entry, f"{place}[{index}]") for index, entry in enumerate(value)]
    if not isinstance(value, Mapping):
        raise wrong_type(place, value, "a list of supports, or a string")
    titles, texts = present(value.get("title")), _text_field(value, place)
    if not isinstance(texts, list | tuple) or not (titles is None or isinstance(titles, list | tuple)):
        return [_support(value, place)]
    # Hugging Face stores a list of objects as an object of lists.
    titles = [None] * len(texts) if titles is None else titles
    if len(titles) != len(texts):
        raise RecordError("wrong_type", f"{place} has {len(titles)} titles for {len(texts)} texts")
    return [_support(pair, f"{place}[{index}]") for index, pair in enumerate(zip(titles, texts, strict=True))]


def _support(entry: Any, place: str) -> _Support:
    if isinstance(entry, str):
        return "", entry
    if isinstance(entry, Mapping):
        return _title(entry.get("title"), place), _text(_text_field(entry, place), place)
    if isinstance(entry, list | tuple) and len(entry) == 2:
        return _title(entry[0], place), _text(entry[1], place)
    raise wrong_type(place, entry, 'a string, an object with a "text", or a [title, sentences] pair')


def _text_field(support: Mapping[str, Any], place: str) -> Any:
    for name in _TEXT_FIELDS:
        if (value := present(support.get(name))) is not None:
            return value
    raise RecordError("wrong_type", f'{place} is an object with no "text"')


def _title(value: Any, place: str) -> str:
    if present(value) is None:
        return ""
    if isinstance(value, str) or is_number(value):
        return as_text(value).strip()
    raise wrong_type(f"the title of {place}", value, "a string")


def _text(value: Any, place: str) -> str:
    """Sentences are joined by single spaces."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple) and all(isinstance(sentence, str) for sentence in value):
        return " ".join(filter(None, map(str.strip, value)))
    raise wrong_type(f"the text of {place}", value, "a string, or a list of sentences")
