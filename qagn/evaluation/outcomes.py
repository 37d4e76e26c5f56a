"""Pairs each gold question with its prediction."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from qagn.errors import InputError, RecordError
from qagn.evaluation.predictions import Predictions, answer_key
from qagn.graph.source import open_entries
from qagn.records.files import StrPath, display_name, require_readable
from qagn.records.record import Record, Refusal
from qagn.records.values import as_text

_LEAST_PROBABILITY = 1e-9


@dataclass(frozen=True, slots=True)
class Outcome:
    relation: str
    gold: tuple[str, ...] = ()
    right: bool = False
    answered: bool = False
    rank: float | None = math.inf  # of a right answer, from 1; None where the row has no ranking
    ranks_known: float = math.inf  # how far down the ranking goes, if it stops before the last candidate
    probability: float | None = None  # of the answer given
    nll: float | None = None
    seen: bool = False
    written: str | None = None  # the answer, or "", where the question offers no candidates


class Pairing:
    """Iterates over each gold record with its row."""

    def __init__(self, predictions: StrPath, gold: StrPath, *, need_answers: bool = True) -> None:
        require_readable([predictions, gold])
        self._gold, self._names = gold, (display_name(predictions), display_name(gold))
        self._predictions = Predictions(predictions)
        self._doubts: Counter[str] = Counter()
        self._need_answers, self.has_answers = need_answers, False

    def __iter__(self) -> Iterator[tuple[Record | Refusal, dict[str, Any] | None, Outcome]]:
        paired = 0
        for entry in open_entries([self._gold]):
            record = entry.parse()
            row = self._predictions.take(record)
            answers = _answers(record)
            paired += row is not None
            self.has_answers |= bool(answers)
            outcome = self._judge(record, answers, row)
            if isinstance(record, Record) and not record.names:
                given = (row or {}).get("answer")
                outcome = replace(
                    outcome, nll=None, ranks_known=math.inf, written="" if given is None else as_text(given)
                )
            yield record, row, outcome
        if self._need_answers and not self.has_answers:
            raise InputError(f'{self._names[1]}: no record has an "answer" to score against')
        if not self.has_answers:
            self._doubts.clear()
        if not paired:
            raise InputError(
                f"{self._names[0]}: no id in it is in {self._names[1]}; these predictions are for another file"
            )
        self._doubts["predictions have an id that the gold file lacks or has fewer of: are they for another file?"] = (
            self._predictions.left
        )
        by_order = "records share an id or have none, and are paired with the rows by order alone"
        self._doubts[by_order] = self._predictions.taken_by_order

    @property
    def warnings(self) -> list[str]:
        return [f"{count:,} {doubt}" for doubt, count in self._doubts.items() if count]

    def _judge(self, record: Record | Refusal, answers: list[str], row: dict[str, Any] | None) -> Outcome:
        if isinstance(record, Refusal) or not answers:
            self._doubts["gold records are unreadable or have no answer, and count as wrong"] += 1
            return Outcome("(unreadable)")
        relation = _relation(record)
        if row is None or row.get("answer") is None:
            self._doubts[
                f"questions have {'no prediction' if row is None else 'an error row'}, and count as wrong"
            ] += 1
            return Outcome(relation, tuple(answers))
        given, gold = answer_key(row["answer"]), set(map(answer_key, answers))
        if record.names and given not in map(answer_key, record.names):
            self._doubts["answers are not among their question's candidates: are they for another file?"] += 1
        try:
            ranking = [(entry["candidate"], _probability(entry["probability"])) for entry in row.get("ranking") or ()]
        except (TypeError, KeyError, ValueError):
            raise InputError(
                f'{self._names[0]}: the "ranking" of {row["id"]!r} is not as qagn-predict writes it'
            ) from None
        seen = row.get("seen_in_training") is True
        if not ranking:
            return Outcome(relation, tuple(answers), given in gold, True, None, seen=seen)
        rank = next((place for place, (name, _) in enumerate(ranking, 1) if answer_key(name) in gold), math.inf)
        unlisted = len(record.names) - len(ranking)
        ranks_known = len(ranking) if unlisted > 0 else math.inf
        return Outcome(
            relation,
            tuple(answers),
            given in gold,
            True,
            rank,
            ranks_known,
            ranking[0][1],
            _nll(ranking, answers, unlisted),
            seen,
        )


def _relation(record: Record) -> str:
    """An English question goes by its type, as HotpotQA and 2WikiMultihopQA give it."""
    if not record.is_english:
        return record.relation
    return kind if isinstance(kind := record.fields.get("type"), str) else "(question)"


def _probability(value: Any) -> float:
    if not 0 <= value <= 1:
        raise ValueError(value)
    return float(value)


def _answers(record: Record | Refusal) -> list[str]:
    try:
        return record.answers if isinstance(record, Record) else []
    except RecordError:
        return []


def _nll(ranking: list[tuple[Any, float]], answers: list[str], unlisted: int) -> float:
    """An answer below the end of the ranking gets an even share of the probability that is left."""
    hashes = set(map(answer_key, answers))
    probability = sum(p for name, p in ranking if answer_key(name) in hashes)
    if not probability and unlisted > 0:
        probability = (1 - sum(p for _, p in ranking)) / unlisted
    return -math.log(max(probability, _LEAST_PROBABILITY))
