"""Two files of predictions for the same questions, side by side."""

from statistics import fmean
from typing import Any

from qagn.evaluation.intervals import mcnemar, mean_interval
from qagn.evaluation.metrics import accuracy, answer_scores
from qagn.evaluation.outcomes import Outcome, Pairing
from qagn.evaluation.predictions import Prediction, answer_key
from qagn.graph.source import open_entries
from qagn.records.files import StrPath, display_name
from qagn.records.record import Record
from qagn.records.values import as_text

SIDES = ("a", "b")


def compare(a: StrPath, b: StrPath, gold: StrPath) -> dict[str, Any]:
    """Each one's scores, the paired tests of B less A, and every question that they answer differently."""
    pairings = Pairing(a, gold), Pairing(b, gold)
    pairs: list[tuple[Outcome, Outcome]] = []
    differences = []
    for entry in open_entries([gold]):
        record = entry.parse()
        (row_a, first), (row_b, second) = (pairing.pair(record) for pairing in pairings)
        pairs.append((first, second))
        if isinstance(record, Record) and _said(row_a) != _said(row_b):
            answers = {"a": _shown(row_a, first), "b": _shown(row_b, second)}
            differences.append({"id": record.id, "query": record.query, "gold": first.gold} | answers)
    result: dict[str, Any] = {"warnings": []}
    for index, (side, path, pairing) in enumerate(zip(SIDES, (a, b), pairings, strict=True)):
        pairing.finish()
        outcomes = [pair[index] for pair in pairs]
        result[side] = {"file": display_name(path), **accuracy(outcomes), "answers": answer_scores(outcomes)}
        result["warnings"] += [f"{display_name(path)}: {warning}" for warning in pairing.warnings]
        if seen := sum(outcome.seen for outcome in outcomes):
            result["warnings"].append(f"{display_name(path)}: its model saw {seen:,} of these questions in training")
    return result | _tests(pairs) | {"differences": differences}


def _tests(pairs: list[tuple[Outcome, Outcome]]) -> dict[str, Any]:
    only_a, only_b, p = mcnemar([a.right for a, _ in pairs], [b.right for _, b in pairs])
    tests: dict[str, Any] = {"only_a": only_a, "only_b": only_b, "p": p, "gain": (only_b - only_a) / len(pairs)}
    if gains := [b.overlap - a.overlap for a, b in pairs if a.written is not None]:
        low, high = mean_interval(gains)
        tests |= {"f1_gain": fmean(gains), "f1_gain_interval": (max(low, -1.0), min(high, 1.0))}
    return tests


def _said(row: Prediction | None) -> int | str:
    if row is None or row.failed:
        return "failed"
    return "blank" if row.get("answer") is None else answer_key(row["answer"])


def _shown(row: Prediction | None, outcome: Outcome) -> dict[str, Any]:
    answer = None if row is None else row.get("answer")
    error = "no prediction" if row is None else as_text(row["error"]) if row.failed else None
    return {"answer": answer, "probability": outcome.probability, "right": outcome.right, "error": error}
