"""A record's fields, checked."""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import msgspec

from qagn import _core
from qagn.errors import RecordError
from qagn.records.chains import Chains, parse_chains
from qagn.records.contexts import titled_supports

_NUMBERS = (int, float, Decimal)


class Record(msgspec.Struct, gc=False):
    id: Any
    query: str
    is_question: bool  # `query` came from the "question" field, so it may be English
    candidates: tuple[Any, ...]  # as the user gave them, numbers too
    names: tuple[str, ...]  # the candidates as text
    supports: tuple[str, ...]
    chains: Chains | None  # from the "coreference" field
    fields: Mapping[str, Any]
    file: str | None
    line: int
    titles: tuple[str, ...] = ()  # of the supports, where they have any

    @property
    def is_english(self) -> bool:
        """Whether the query is an English question. If not, it is a relation and then a subject."""
        return self.is_question and _core.is_english(self.query)

    @property
    def relation(self) -> str:
        """As written, such as "place_of_birth". Empty for an English question."""
        return "" if self.is_english else self.query.split(maxsplit=1)[0]

    @property
    def subject(self) -> str:
        """As written. Empty for an English question, whose subject only its supports or a corpus can show."""
        return "" if self.is_english else "".join(self.query.split(maxsplit=1)[1:]).rstrip()

    @property
    def answers(self) -> list[str]:
        """Read on demand, so that prediction can't depend on it."""
        given = _present(self.fields.get("answers"))
        given = _present(self.fields.get("answer")) if given is None else given
        if given is None:
            return []
        aliases = _sequence(self.fields, "answer_aliases")  # MuSiQue's
        return list(_as_texts("answer", [*(given if isinstance(given, list | tuple) else [given]), *aliases]))

    @property
    def constructed(self) -> bool:
        return self.fields.get("constructed") is True

    def refuse(self, error: RecordError) -> "Refusal":
        return Refusal(self.id, self.file, self.line, error.code, error.cause, self.fields)


class Refusal(msgspec.Struct, gc=False):
    """Stands in the place of a record that can't be used."""

    id: Any
    file: str | None
    line: int
    code: str
    cause: str
    fields: Mapping[str, Any]

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.cause}" if self.file else f"record {self.line}: {self.cause}"


def parse_record(fields: Any, file: str | None, line: int) -> Record | Refusal:
    if not isinstance(fields, Mapping):
        return Refusal(None, file, line, "wrong_type", f"the record is {_describe(fields)}; expected an object", {})
    record_id = _present(fields.get("id" if "id" in fields or "context" not in fields else "_id"))
    try:
        query, is_question = _query(fields)
        candidates = _sequence(fields, "candidates")
        supports = _sequence(fields, "supports")
        titles, supports = ((), supports) if supports else titled_supports(fields)
        for index, support in enumerate(supports):
            if not isinstance(support, str):
                raise RecordError("wrong_type", f'"supports"[{index}] is {_describe(support)}; expected a string')
        names = _as_texts("candidates", candidates)
        given = _present(fields.get("coreference"))
        chains = None if given is None else parse_chains(given, supports)
    except RecordError as error:
        return Refusal(record_id, file, line, error.code, error.cause, fields)
    return Record(record_id, query, is_question, candidates, names, supports, chains, fields, file, line, titles)


def parse_objects(fields: Any, file: str | None, line: int) -> Record | Refusal:
    """As parse_record, for Python objects that no JSON decoder vouches for: NumPy values, or broken text."""
    if isinstance(fields, Mapping):
        fields = {key: _plain(value) for key, value in fields.items()}
    record = parse_record(fields, file, line)
    if isinstance(record, Record):
        try:
            for text in (record.query, *record.names, *record.supports, *record.titles):
                if not text.isascii():
                    text.encode()
        except UnicodeEncodeError as error:
            return record.refuse(lone_surrogate(error))
    return record


def lone_surrogate(error: UnicodeEncodeError) -> RecordError:
    half = ord(error.object[error.start])
    return RecordError("invalid_text", f"a string holds \\u{half:04x}, half of a surrogate pair; remove or complete it")


def _plain(value: Any, depth: int = 4) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple) and depth:
        return [item if type(item) is str else _plain(item, depth - 1) for item in value]
    return None if type(value).__name__ == "NAType" else value  # pandas.NA, without importing pandas


def _present(value: Any) -> Any:
    """pandas marks a missing value with NaN."""
    return None if isinstance(value, float) and math.isnan(value) else value


def _query(fields: Mapping[str, Any]) -> tuple[str, bool]:
    for name in ("query", "question"):
        value = _present(fields.get(name))
        if value is not None and not isinstance(value, str):
            raise RecordError("wrong_type", f'"{name}" is {_describe(value)}; expected a string')
        if value and not value.isspace():
            return value, name == "question"
    raise RecordError("missing_query", 'the record has no "query" or "question"')


def _sequence(fields: Mapping[str, Any], name: str) -> tuple[Any, ...]:
    value = _present(fields.get(name))
    if value is None:
        return ()
    if not isinstance(value, list | tuple):
        raise RecordError("wrong_type", f'"{name}" is {_describe(value)}; expected a list of strings')
    return tuple(value)


def _as_texts(name: str, values: Any) -> tuple[str, ...]:
    if set(map(type, values)) <= {str}:
        return tuple(values)
    for index, value in enumerate(values):
        if not isinstance(value, (str, *_NUMBERS)) or isinstance(value, bool) or _present(value) is None:
            raise RecordError("wrong_type", f'"{name}"[{index}] is {_describe(value)}; expected a string or a number')
    return tuple(map(as_text, values))


def as_text(value: Any) -> str:
    """A spreadsheet's 1999.0 is the year 1999."""
    return value if isinstance(value, str) else str(value).removesuffix(".0")


def _describe(value: Any) -> str:
    if _present(value) is None:
        return "null"
    kinds: list[tuple[Any, str]] = [(bool, "true or false"), (_NUMBERS, "a number"), (str, "a string")]
    kinds += [((list, tuple), "a list"), (Mapping, "an object")]
    return next((name for kind, name in kinds if isinstance(value, kind)), f"a {type(value).__name__}")
