"""What the report shows of one question: a line in the list, and its detail."""

import contextlib
import itertools
import math
from typing import Any

import msgspec

from qagn.errors import RecordError
from qagn.evaluation.outcomes import Outcome, basis_of, probability_of, ranking_of, relation_of
from qagn.evaluation.predictions import Prediction, answer_key
from qagn.evaluation.recall import ranks_of
from qagn.records.entries import id_text
from qagn.records.labels import labels_of
from qagn.records.record import Record, Refusal
from qagn.records.rows import Answer, Evidence, Retrieved
from qagn.records.values import as_text

_SAME_PROBABILITY = 0.03  # devices and precisions differ by less
_STATES = ("wrong", "error", "open", "right")  # in the order in which they need a look


class Question:
    def __init__(self, index: int, record: Record | Refusal, row: Prediction | None, outcome: Outcome) -> None:
        self.index, self.record, self.outcome = index, record, outcome
        self.row = row or Prediction({"id": record.id, "error": "no prediction"}, "")
        self.ranking = ranking_of(self.row)
        self.probability = probability_of(self.row, self.ranking)
        self.evidence: list[Evidence] | None = self._field("evidence", list[Evidence])
        self.passages: list[Retrieved] | None = self._field("passages", list[Retrieved]) if self.row.retrieved else None
        for number, span in enumerate(self.evidence or ()):
            if span.support < 0 or not 0 <= span.start <= span.end:
                raise self.row.malformed("evidence", f"entry {number} has a negative place, or ends before it starts")
        self.needed: list[float] = []  # the rank of each passage that the record says it needs
        if self.passages is not None and isinstance(record, Record):
            with contextlib.suppress(RecordError):
                self.needed = ranks_of(labels_of(record), [(p.document, p.title, p.text) for p in self.passages])

    @property
    def state(self) -> str:
        if self.row.failed:
            return "error"
        if self.needed:
            return "wrong" if math.inf in self.needed else "right"
        return "right" if self.outcome.right else "wrong" if self.outcome.gold or self.outcome.silent else "open"

    def urgency(self) -> tuple[int, float]:
        """Least for the most confident mistake."""
        return _STATES.index(self.state), -(self.probability or 0) if self.state == "wrong" else 0

    def listed(self) -> dict[str, Any]:
        record, row = self.record, self.row
        fields: dict[str, Any] = {
            "id": "" if record.id is None else id_text(record.id),
            "query": record.query if isinstance(record, Record) else "",
            "relation": relation_of(record) if isinstance(record, Record) else self.outcome.relation,
            "state": self.state,
            "answer": None if row.get("answer") is None else as_text(row["answer"]),
            "probability": self.probability,
            "basis": None if row.retrieved else basis_of(row),
            "gold": self.outcome.gold,
            "hops": len(list(itertools.groupby(span.support for span in self.evidence or ()))),
        }
        if row.failed:
            file, line = (record.file, record.line) if row.get("line") is None else (row.get("file"), row["line"])
            fields["error"] = {"file": file, "line": line, "code": row.get("code"), "cause": as_text(row["error"])}
        if self.passages is not None:
            fields |= {"retrieved": len(self.passages), "needed": self.needed}  # infinity becomes null
        return fields

    def is_reproduced_by(self, again: Answer) -> bool:
        """Whether the model's best answer and its probability are the row's, as far as the row gives them."""
        best, probability = self.ranking[0] if self.ranking else (self.row.get("answer"), self.probability)
        is_blank = self.row.get("answer") is None
        if best is None or not again.ranking or (is_blank and again.basis == "guessed"):  # it is run with guessing on
            return is_blank
        close = probability is None or abs(probability - again.ranking[0].probability) <= _SAME_PROBABILITY
        return close and answer_key(best) == answer_key(again.ranking[0].candidate)

    def detail(self, again: Answer | None) -> dict[str, Any]:
        """`again` is what the model says when it is run once more. Its evidence stands in where the row has none."""
        gold = set(map(answer_key, self.outcome.gold))
        given = None if self.row.get("answer") is None else answer_key(self.row["answer"])
        read = again.record if again and again.record else self.record
        detail: dict[str, Any] = {
            "ranking": [(as_text(name), p, answer_key(name) in gold) for name, p in self.ranking],
            "evidence": self.evidence,
            "passages": self.passages,
            "supports": read.supports if isinstance(read, Record) else (),
            "titles": read.titles if isinstance(read, Record) else (),
        }
        if again is None or isinstance(read, Refusal) or isinstance(self.record, Refusal):
            return detail
        best = again.ranking[0] if again.ranking else None
        if self.evidence is None and best and answer_key(best.candidate) == given:
            detail |= {"evidence": again.evidence, "borrowed": True}
        if again.graph:
            keys = list(map(answer_key, read.names))
            entities = {"answer": keys.index(given) if given in keys else -1, "names": [*read.names, "(the subject)"]}
            detail["graph"] = again.graph | entities | {"gold": [n for n, key in enumerate(keys) if key in gold]}
        if best and not self.is_reproduced_by(again):
            detail["instead"] = as_text(best.candidate), best.probability
        return detail | {"fromCorpus": not self.record.supports}

    def _field(self, name: str, kind: Any) -> Any:
        try:
            return msgspec.convert(self.row.get(name), kind | None)
        except msgspec.ValidationError as error:
            raise self.row.malformed(name, error) from None
