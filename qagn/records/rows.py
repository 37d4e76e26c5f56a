"""What goes out: one row for each record."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import msgspec

from qagn.records.entries import ENCODER
from qagn.records.record import Refusal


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
    def of_refusal(cls, refusal: Refusal) -> "Row":
        return cls(refusal.id, file=refusal.file, line=refusal.line, code=refusal.code, error=refusal.cause)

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
