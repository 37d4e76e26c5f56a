"""A record's fields, checked."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from qagn import _core
from qagn.errors import RecordError
from qagn.records.chains import Chains, parse_chains
from qagn.records.supports import read_supports
from qagn.records.values import as_text, is_number, present, require_text, wrong_type

ANSWER_FIELDS = ("answers", "golden_answers", "answer")


class Record(msgspec.Struct, gc=False):
    id: Any
    query: str
    is_question: bool  # `query` came from the "question" field, so it may be English
    candidates: Sequence[Any]  # as the user gave them, numbers too
    names: Sequence[str]  # the candidates as text
    supports: Sequence[str]
    chains: Chains | None  # from the "coreference" field
    fields: Mapping[str, Any]
    file: str | None
    line: int
    titles: tuple[str, ...] = ()  # of the supports, where any has one; "" for those that have none
    documents: tuple[str, ...] = ()  # of the supports, where they came from a corpus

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
        for name in ANSWER_FIELDS:
            given = present(self.fields.get(name))
            given = given.get("text", given) if isinstance(given, Mapping) else given  # SQuAD's
            answers = given if isinstance(given, list | tuple) else [] if given is None else [given]
            if answers:
                aliases = _sequence(self.fields, "answer_aliases")  # MuSiQue's
                return [*_as_texts(name, answers), *_as_texts("answer_aliases", aliases)]
        return []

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
        return Refusal(None, file, line, "wrong_type", wrong_type("the record", fields, "an object").cause, {})
    record_id = id_of(fields)
    try:
        query, is_question = _query(fields)
        candidates = _sequence(fields, "candidates")
        titles, supports = read_supports(fields)
        names = _as_texts("candidates", candidates)
        given = present(fields.get("coreference"))
        chains = None if given is None else parse_chains(given, supports)
    except RecordError as error:
        return Refusal(record_id, file, line, error.code, error.cause, fields)
    return Record(record_id, query, is_question, candidates, names, supports, chains, fields, file, line, titles)


def id_of(fields: Mapping[str, Any]) -> Any:
    own = present(fields.get("id"))
    return present(fields.get("_id")) if own is None else own


def parse_objects(fields: Any, file: str | None, line: int) -> Record | Refusal:
    """As parse_record, for Python objects that no JSON decoder vouches for: NumPy values, or broken text."""
    if isinstance(fields, Mapping):
        fields = {key: _plain(value) for key, value in fields.items()}
    record = parse_record(fields, file, line)
    if isinstance(record, Record):
        try:
            for text in (record.query, *record.names, *record.supports, *record.titles):
                require_text(text)
        except RecordError as error:
            return record.refuse(error)
    return record


def _plain(value: Any, depth: int = 4) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple) and depth:
        return [item if type(item) is str else _plain(item, depth - 1) for item in value]
    if isinstance(value, Mapping) and depth:
        return {key: _plain(item, depth - 1) for key, item in value.items()}
    return None if type(value).__name__ == "NAType" else value  # pandas.NA, without importing pandas


def _query(fields: Mapping[str, Any]) -> tuple[str, bool]:
    for name in ("query", "question"):
        value = present(fields.get(name))
        if value is not None and not isinstance(value, str):
            raise wrong_type(f'"{name}"', value, "a string")
        if value and not value.isspace():
            return value, name == "question"
    raise RecordError("missing_query", 'the record has no "query" or "question"')


def _sequence(fields: Mapping[str, Any], name: str) -> tuple[Any, ...]:
    value = present(fields.get(name))
    if value is None:
        return ()
    if not isinstance(value, list | tuple):
        raise wrong_type(f'"{name}"', value, "a list of strings")
    return tuple(value)


def _as_texts(name: str, values: Any) -> tuple[str, ...]:
    if set(map(type, values)) <= {str}:
        return tuple(values)
    for index, value in enumerate(values):
        if not isinstance(value, str) and not is_number(value):
            raise wrong_type(f'"{name}"[{index}]', value, "a string or a number")
    return tuple(map(as_text, values))
