"""What goes out: one row for each record."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal

import msgspec

from qagn import _core
from qagn.records.entries import ENCODER
from qagn.records.record import Record, Refusal

_MOST_SENTENCE_REACH = 600  # characters each side

# What an answer rests on. docs/predicting.md defines each.
Basis = Literal["stated", "inferred", "guessed", "none"]


class Ranked(msgspec.Struct, gc=False):
    candidate: Any
    probability: float


class Evidence(msgspec.Struct, gc=False, omit_defaults=True):
    """`text` is `supports[support][start:end]`."""

    support: int
    start: int
    end: int
    text: str
    document: str | None = None  # as the corpus names it; for a record's own support, its title
    sentence: str | None = None  # that holds it
    title: str | None = None  # of a corpus's document

    @classmethod
    def at(cls, record: Record, support: int, start: int, end: int) -> "Evidence":
        text, title = record.supports[support], (record.titles and record.titles[support]) or None
        document, title = (record.documents[support], title) if record.documents else (title, None)
        return cls(support, start, end, text[start:end], document, _sentence_around(text, start, end), title)


class Retrieved(msgspec.Struct, gc=False):
    """A passage that was found for a question."""

    document: str
    title: str
    text: str
    score: float  # the probability that the question needs it
    via: str | None  # the document that led here, if one did


class Answer(msgspec.Struct, gc=False):
    """What a system says of one record."""

    ranking: Sequence[Ranked]  # the best first; it may be empty where `basis` is "none"
    seen_in_training: bool = False
    evidence: list[Evidence] | None = None  # if asked to explain, as is the next
    paths: list[list[str]] | None = None
    no_subject: bool = False  # this and the next are counted in the summary
    no_candidate_mentioned: bool = False
    record: Record | None = None  # as it was read, with any supports and candidates that were found for it
    graph: dict[str, Any] | None = None  # if asked to draw
    basis: Basis = "guessed"  # of the best in the ranking
    silence: float | None = None  # the probability that the documents give no answer, where the system can tell
    passages: list[Retrieved] | None = None  # a retriever's, in place of all the rest

    @property
    def probability(self) -> float:
        """Of the best answer or passage, or of there being no answer."""
        if self.passages:
            return self.passages[0].score
        best = self.ranking[0].probability if self.ranking else 0.0
        return best if self.basis != "none" else round(1 - best, 6) if self.silence is None else self.silence


class Row(msgspec.Struct, gc=False, omit_defaults=True):
    """An answer, which is None where `basis` is "none"; or `passages`; or an `error` with its code and place."""

    id: Any
    answer: Any = None
    probability: float | None = None
    basis: Basis | None = None
    ranking: Sequence[Ranked] = ()
    seen_in_training: bool = False
    evidence: list[Evidence] | None = None
    paths: list[list[str]] | None = None  # concepts, with the relations between them
    file: str | None = None
    line: int | None = None
    code: str | None = None
    error: str | None = None
    passages: list[Retrieved] | None = None

    @classmethod
    def of(cls, record_id: Any, outcome: Answer | Refusal) -> "Row":
        if isinstance(outcome, Refusal):
            return cls(record_id, file=outcome.file, line=outcome.line, code=outcome.code, error=outcome.cause)
        if outcome.passages is not None:
            return cls(record_id, passages=outcome.passages)
        answer = None if outcome.basis == "none" else outcome.ranking[0].candidate
        rest = list(outcome.ranking), outcome.seen_in_training, outcome.evidence, outcome.paths
        return cls(record_id, answer, outcome.probability, outcome.basis, *rest)

    def to_dict(self) -> dict[str, Any]:
        """The row as `qagn-predict` writes it."""
        fields: dict[str, Any] = msgspec.to_builtins(self, builtin_types=[Decimal], enc_hook=str)
        return {"id": None, "answer": None} | fields if self.basis == "none" else fields


def _sentence_around(text: str, start: int, end: int) -> str:
    """Of a very long sentence, the part near the span."""
    first = max(0, start - _MOST_SENTENCE_REACH)
    near = text[first : end + _MOST_SENTENCE_REACH]
    spans = [(a, b) for a, b in _core.sentences(near) if first + a < end and first + b > start]
    return near[spans[0][0] : spans[-1][1]] if spans else text[start:end]


def kept_name(field: str) -> str:
    """A kept field must not hide a row's own: the input's "answer" becomes "input_answer"."""
    return f"input_{field}" if field != "id" and field in Row.__struct_fields__ else field


def encode_row(row: Row, fields: Mapping[str, Any], keep: Sequence[str]) -> bytes:
    kept = {kept_name(field): fields[field] for field in keep if field in fields}
    return ENCODER.encode(row.to_dict() | kept if kept or row.basis == "none" else row) + b"\n"
