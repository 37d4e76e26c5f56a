"""What goes out: one row for each record."""

import itertools
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from qagn import _core
from qagn.records.entries import ENCODER
from qagn.records.record import Record, Refusal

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
        return cls.at_each([record], [(support, start, end)])[0]

    @classmethod
    def at_each(cls, records: Sequence[Record], places: ArrayLike) -> list["Evidence"]:
        """places: a support, a start and an end for each of the records, which may repeat."""
        table = np.asarray(places, np.int64).reshape(-1, 3)
        texts, sentences = _core.quotes(tuple([record.supports for record in records]), table)
        supports, starts, ends = table.T.tolist()
        found = list(map(cls, supports, starts, ends, texts, itertools.repeat(None), sentences))
        for evidence, record in zip(found, records, strict=True):
            if record.titles or record.documents:
                title = (record.titles and record.titles[evidence.support]) or None
                named = (record.documents[evidence.support], title) if record.documents else (title, None)
                evidence.document, evidence.title = named
        return found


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
        ranking, basis = outcome.ranking if type(outcome.ranking) is list else list(outcome.ranking), outcome.basis
        answer = None if basis == "none" else ranking[0].candidate
        seen = outcome.seen_in_training
        return cls(record_id, answer, outcome.probability, basis, ranking, seen, outcome.evidence, outcome.paths)

    def to_dict(self) -> dict[str, Any]:
        """The row as `qagn-predict` writes it."""
        fields: dict[str, Any] = msgspec.to_builtins(self, builtin_types=[Decimal], enc_hook=str)
        return {"id": None, "answer": None} | fields if self.basis == "none" else fields


def kept_name(field: str) -> str:
    """A kept field must not hide a row's own: the input's "answer" becomes "input_answer"."""
    return f"input_{field}" if field != "id" and field in Row.__struct_fields__ else field


def encode_rows(rows: Iterable[Row], entries: Iterable[Record | Refusal], keep: Sequence[str]) -> bytes:
    """As JSON Lines, each with the kept fields of its entry."""
    if not keep:
        return ENCODER.encode_lines([row.to_dict() if row.basis == "none" else row for row in rows])
    return ENCODER.encode_lines(
        row.to_dict() | {kept_name(name): entry.fields[name] for name in keep if name in entry.fields}
        for row, entry in zip(rows, entries, strict=True)
    )
