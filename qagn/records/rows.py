"""What goes out: one row for each record."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import msgspec

from qagn.records.entries import ENCODER
from qagn.records.record import Record, Refusal


class Ranked(msgspec.Struct, gc=False):
    candidate: Any
    probability: float


class Evidence(msgspec.Struct, gc=False, omit_defaults=True):
    """`text` is `supports[support][start:end]`."""

    support: int
    start: int
    end: int
    text: str
    document: str | None = None  # the support's title, where it has one

    @classmethod
    def at(cls, record: Record, support: int, start: int, end: int) -> "Evidence":
        title = record.titles[support] if record.titles else None
        return cls(support, start, end, record.supports[support][start:end], title or None)


class Answer(msgspec.Struct, gc=False):
    """What a system says of one record."""

    ranking: Sequence[Ranked]  # the best first
    seen_in_training: bool = False
    evidence: list[Evidence] | None = None  # if asked to explain, as is the next
    paths: list[list[str]] | None = None
    no_subject: bool = False  # this and the next are counted in the summary
    no_candidate_mentioned: bool = False
    record: Record | None = None  # as it was read, with any supports and candidates that were found for it
    graph: dict[str, Any] | None = None  # if asked to draw


class Row(msgspec.Struct, gc=False, omit_defaults=True):
    """An answer, or else an `error` with its `code`, `file` and `line`."""

    id: Any
    answer: Any = None
    probability: float | None = None
    ranking: Sequence[Ranked] = ()
    seen_in_training: bool = False
    evidence: list[Evidence] | None = None
    paths: list[list[str]] | None = None  # concepts, with the relations between them
    file: str | None = None
    line: int | None = None
    code: str | None = None
    error: str | None = None

    @classmethod
    def of(cls, record_id: Any, outcome: Answer | Refusal) -> "Row":
        if isinstance(outcome, Refusal):
            return cls(record_id, file=outcome.file, line=outcome.line, code=outcome.code, error=outcome.cause)
        best, seen = outcome.ranking[0], outcome.seen_in_training
        return cls(record_id, best.candidate, best.probability, outcome.ranking, seen, outcome.evidence, outcome.paths)

    def to_dict(self) -> dict[str, Any]:
        """The row as `qagn-predict` writes it."""
        fields: dict[str, Any] = msgspec.to_builtins(self, builtin_types=[Decimal], enc_hook=str)
        return fields


def kept_name(field: str) -> str:
    """A kept field must not hide a row's own: the input's "answer" becomes "input_answer"."""
    return f"input_{field}" if field != "id" and field in Row.__struct_fields__ else field


def encode_row(row: Row, fields: Mapping[str, Any], keep: Sequence[str]) -> bytes:
    kept = {kept_name(field): fields[field] for field in keep if field in fields}
    return ENCODER.encode(row.to_dict() | kept if kept else row) + b"\n"
