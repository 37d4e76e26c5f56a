"""Pairs each gold question with its prediction."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from qagn.errors import InputError, RecordError
from qagn.evaluation.predictions import Prediction, Predictions, answer_key
from qagn.evaluation.text import exact_match, f1
from qagn.graph.source import open_entries
from qagn.records.files import StrPath, display_name, require_readable
from qagn.records.record import ANSWER_FIELDS, Record, Refusal
from qagn.records.values import as_text, is_number

_LEAST_PROBABILITY = 1e-9


@dataclass(frozen=True, slots=True)
class Outcome:
    relation: str
    gold: tuple[str, ...] = ()
    right: bool = False
    answered: bool = False  # neither a blank nor a failure
    rank: float | None = math.inf  # of a right answer, from 1; None where the row has no ranking
    ranks_known: float = math.inf  # how far down the ranking goes, if it stops before the last candidate
    probability: float | None = None  # of the answer given, or of the blank
    nll: float | None = None
    seen: bool = False
    written: str | None = None  # the answer, or "", where the question offers no candidates
    silent: bool = False  # the gold record says that the documents give no answer
    blank: bool = False  # the row says so
    basis: str | None = None

    @property
    def exact(self) -> bool:
        """Whether it is right by HotpotQA's exact match, if the question offers no candidates."""
        return self.right if self.written is None or not self.answered else exact_match(self.written, self.gold)

    @property
    def overlap(self) -> float:
        """HotpotQA's F1 over words. As in SQuAD 2.0, a blank gets all or nothing."""
        return f1(self.written, self.gold) if self.written is not None and self.answered else float(self.right)


class Pairing:
    """Iterates over each gold record with its row."""

    def __init__(self, predictions: StrPath | Predictions, gold: StrPath, *, need_answers: bool = True) -> None:
        require_readable([gold])
        self._predictions = predictions if isinstance(predictions, Predictions) else Predictions(predictions)
        self._gold, self._names = gold, (self._predictions.name, display_name(gold))
        if need_answers and self._predictions.are_passages:
            raise InputError(f"{self._names[0]}: the rows hold passages, not answers; qagn evaluate scores them")
        self._doubts: Counter[str] = Counter()
        self._need_answers = need_answers
        self._paired = self._answerable = self._silent = 0

    def __iter__(self) -> Iterator[tuple[Record | Refusal, Prediction | None, Outcome]]:
        for entry in open_entries([self._gold]):
            yield (record := entry.parse()), *self.pair(record)
        self.finish()

    def pair(self, record: Record | Refusal) -> tuple[Prediction | None, Outcome]:
        """Call it for each gold record in order, and then `finish`."""
        row = self._predictions.take(record)
        outcome = self._judge(record, row)
        self._paired += row is not None
        self._answerable += bool(outcome.gold)
        self._silent += outcome.silent
        if isinstance(record, Record) and not record.names:
            written = as_text(row["answer"]) if row and outcome.answered else ""
            outcome = replace(outcome, nll=None, ranks_known=math.inf, written=written)
        return row, outcome

    def finish(self) -> None:
        if self._need_answers and not self.has_answers:
            raise InputError(f'{self._names[1]}: no record has an "answer" to score against')
        if not self.has_answers:
            self._doubts.clear()
        if not self._paired:
            raise InputError(
                f"{self._names[0]}: no id in it is in {self._names[1]}; these predictions are for another file"
            )
        self._doubts["predictions have an id that the gold file lacks or has fewer of: are they for another file?"] = (
            self._predictions.left
        )
        by_order = "records share an id or have none, and are paired with the rows by order alone"
        self._doubts[by_order] = self._predictions.taken_by_order
        if not self._answerable:
            self._doubts["gold answers are all empty, so only a blank is right: is the file unlabelled?"] = self._silent

    @property
    def has_answers(self) -> bool:
        return bool(self._answerable or self._silent)

    @property
    def warnings(self) -> list[str]:
        return [f"{count:,} {doubt}" for doubt, count in self._doubts.items() if count]

    def _judge(self, record: Record | Refusal, row: Prediction | None) -> Outcome:
        if self._predictions.are_passages:
            return Outcome("(retrieved)")
        if isinstance(record, Refusal) or (gold := _gold(record)) is None:
            self._doubts['gold records are unreadable or have no "answer" field, and count as wrong'] += 1
            return Outcome("(unreadable)")
        if row is None or row.failed:
            lack = "no prediction" if row is None else "an error row"
            self._doubts[f"questions have {lack}, and count as wrong"] += 1
            return Outcome(relation_of(record), gold, silent=not gold)
        answer, ranking, keys = row.get("answer"), ranking_of(row), set(map(answer_key, gold))
        if blank := answer is None:
            right = not gold
        elif record.names:
            right = (given := answer_key(answer)) in keys
            if given not in map(answer_key, record.names):
                self._doubts["answers are not among their question's candidates: are they for another file?"] += 1
        else:
            right = answer_key(answer) in keys or exact_match(as_text(answer), gold)
        rank = 1 if right else next((n for n, (name, _) in enumerate(ranking, 1) if answer_key(name) in keys), math.inf)
        unlisted = len(record.names) - len(ranking) if ranking and gold else 0
        return Outcome(
            relation_of(record),
            gold,
            right,
            answered=not blank,
            rank=rank if ranking or blank else None,
            ranks_known=len(ranking) if unlisted > 0 else math.inf,
            probability=probability_of(row, ranking),
            nll=_nll(ranking, keys, unlisted) if ranking and gold else None,
            seen=row.get("seen_in_training") is True,
            silent=not gold,
            blank=blank,
            basis=basis_of(row),
        )


def ranking_of(row: Prediction) -> list[tuple[Any, float]]:
    try:
        return [(entry["candidate"], _probability(entry["probability"])) for entry in row.get("ranking") or ()]
    except (TypeError, KeyError, ValueError):
        raise row.malformed(
            "ranking", 'expected a list, each with a "candidate" and a "probability" from 0 to 1'
        ) from None


def probability_of(row: Prediction, ranking: list[tuple[Any, float]]) -> float | None:
    if row.get("probability") is None:
        return ranking[0][1] if ranking and row.get("answer") is not None else None
    try:
        return _probability(row["probability"])
    except ValueError:
        raise row.malformed("probability", "expected a number from 0 to 1") from None


def basis_of(row: Prediction) -> str | None:
    if row.get("answer") is None:
        return None if row.failed else "none"
    return None if row.get("basis") is None else as_text(row["basis"])


def relation_of(record: Record) -> str:
    """An English question goes by its type, as HotpotQA and 2WikiMultihopQA give it."""
    if not record.is_english:
        return record.relation
    return kind if isinstance(kind := record.fields.get("type"), str) else "(question)"


def _probability(value: Any) -> float:
    if not is_number(value) or not 0 <= value <= 1:
        raise ValueError(value)
    return float(value)


def _gold(record: Record) -> tuple[str, ...] | None:
    """Empty where the record says that the documents are silent, and None where it says nothing."""
    try:
        answers = tuple(answer for answer in record.answers if answer.strip())
    except RecordError:
        return None
    return answers if any(name in record.fields for name in ANSWER_FIELDS) else None


def _nll(ranking: list[tuple[Any, float]], keys: set[int], unlisted: int) -> float:
    """An answer below the end of the ranking gets an even share of the probability that is left."""
    probability = sum(p for name, p in ranking if answer_key(name) in keys)
    if not probability and unlisted > 0:
        probability = (1 - sum(p for _, p in ranking)) / unlisted
    return -math.log(max(probability, _LEAST_PROBABILITY))
