"""The scores of a set of predictions. Every question counts, answered or not."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from qagn.errors import MissingExtraError
from qagn.evaluation.intervals import f1_interval, wilson_interval
from qagn.evaluation.outcomes import Outcome, Pairing
from qagn.evaluation.predictions import Predictions
from qagn.evaluation.recall import evaluate_recall
from qagn.evaluation.text import overlap_scores, score_interval
from qagn.records.files import StrPath

THRESHOLDS = (0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.3, 0.0)
_BINS = 10


def evaluate(predictions: StrPath, gold: StrPath, *, precision: float | None = None) -> dict[str, Any]:
    if (rows := Predictions(predictions)).are_passages:
        return evaluate_recall(rows, gold)
    pairing = Pairing(rows, gold)
    outcomes = [outcome for _, _, outcome in pairing]
    scores, warnings = summarise(outcomes), pairing.warnings
    if precision is not None:
        scores["threshold"] = threshold_for(precision, outcomes)
    if written := [outcome for outcome in outcomes if outcome.written is not None and not outcome.silent]:
        try:
            overlap = overlap_scores([outcome.written or "" for outcome in written], [o.gold for o in written])
            warnings += [overlap.pop("no_meteor")] if "no_meteor" in overlap else []
        except MissingExtraError as error:
            overlap, warnings = None, [*warnings, f"no BLEU, METEOR, ROUGE-L or CIDEr: {error}"]
        scores["overlap"] = overlap
    return scores | {"warnings": warnings}


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    unseen = [outcome for outcome in outcomes if not outcome.seen]
    rated = [outcome for outcome in outcomes if outcome.probability is not None]
    given = _rated_answers(outcomes)
    nlls = [outcome.nll for outcome in outcomes if outcome.nll is not None]
    return accuracy(outcomes) | {
        "top2": _top(outcomes, 2),
        "top5": _top(outcomes, 5),
        "nll": fmean(nlls) if nlls else None,
        "nll_estimated": sum(o.rank == math.inf and o.ranks_known < math.inf for o in outcomes),
        "unanswered": sum(not outcome.answered and not outcome.blank for outcome in outcomes),
        "seen_in_training": len(outcomes) - len(unseen),
        "unseen": accuracy(unseen),
        "calibration_error": _calibration_error(rated) if rated else None,
        "coverage": [_above(threshold, given, len(outcomes)) for threshold in THRESHOLDS] if given else [],
        "blanks": _share([o.right for o in outcomes if o.blank]) | {"gold": sum(o.silent for o in outcomes)},
        "answers": answer_scores(outcomes),
        "bases": _by(lambda outcome: outcome.basis, outcomes),
        "relations": _by(lambda outcome: outcome.relation, outcomes),
    }


def accuracy(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    return _share([outcome.right for outcome in outcomes]) | _text(outcomes)


def answer_scores(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Precision over the answers given, recall over the questions that have one, and their F1."""
    given = [outcome for outcome in outcomes if outcome.answered]
    right, both = sum(outcome.exact for outcome in given), sum(bool(outcome.gold) for outcome in given)
    answerable = sum(bool(outcome.gold) for outcome in outcomes)
    scores: dict[str, Any] = {"given": len(given), "answerable": answerable, "right": right}
    for name, count in (("precision", len(given)), ("recall", answerable)):
        scores[name] = right / count if count else None
        scores[f"{name}_interval"] = wilson_interval(right, count) if count else None
    if not (total := len(given) + answerable):
        return scores | {"f1": None, "f1_interval": None}
    return scores | {"f1": 2 * right / total, "f1_interval": f1_interval(right, len(given), answerable, both)}


def threshold_for(precision: float, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """The lowest probability such that this share of the answers at or above it is right, or else None."""
    given = sorted(_rated_answers(outcomes), key=_probability, reverse=True)
    lowest, right, count = None, 0, 0
    for probability, tied in itertools.groupby(given, key=_probability):
        for outcome in tied:
            right, count = right + outcome.right, count + 1
        if right / count >= precision:
            lowest = probability
    kept = _above(math.inf if lowest is None else lowest, given, len(outcomes))
    return {"precision": precision} | kept | {"threshold": lowest}


def _share(hits: Sequence[bool]) -> dict[str, Any]:
    right, count = sum(hits), len(hits)
    if not count:
        return {"count": 0, "right": 0, "accuracy": None, "interval": None}
    return {"count": count, "right": right, "accuracy": right / count, "interval": wilson_interval(right, count)}


def _by(key: Callable[[Outcome], str | None], outcomes: Sequence[Outcome]) -> dict[str, dict[str, Any]]:
    """The largest group first."""
    groups = defaultdict(list)
    for outcome in outcomes:
        if (name := key(outcome)) is not None:
            groups[name].append(outcome)
    return {name: accuracy(group) for name, group in sorted(groups.items(), key=lambda item: -len(item[1]))}


def _rated_answers(outcomes: Sequence[Outcome]) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.answered and outcome.probability is not None]


def _probability(outcome: Outcome) -> float:
    return outcome.probability or 0.0


def _text(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Exact match and F1, where any question offers no candidates."""
    if not (written := [outcome for outcome in outcomes if outcome.written is not None]):
        return {}
    matches, overlaps = sum(outcome.exact for outcome in written), [outcome.overlap for outcome in written]
    scores = {"exact_match": matches / len(written), "exact_match_interval": wilson_interval(matches, len(written))}
    return {"text": {"count": len(written), **scores, "f1": fmean(overlaps), "f1_interval": score_interval(overlaps)}}


def _top(outcomes: Sequence[Outcome], k: int) -> float | None:
    """None where some ranking is too short to tell."""
    if any(outcome.rank is None or outcome.ranks_known < k for outcome in outcomes):
        return None
    return fmean(outcome.rank is not None and outcome.rank <= k for outcome in outcomes)


def _above(threshold: float, rated: Sequence[Outcome], count: int) -> dict[str, Any]:
    kept = [outcome for outcome in rated if _probability(outcome) >= threshold]
    return {"threshold": threshold, "coverage": len(kept) / count} | accuracy(kept)


def _calibration_error(rated: Sequence[Outcome]) -> float:
    """The mean gap between probability and accuracy, over ten bins of equal width."""
    gaps = sorted((min(int(_probability(o) * _BINS), _BINS - 1), _probability(o) - o.right) for o in rated)
    bins = itertools.groupby(gaps, key=lambda gap: gap[0])
    return sum(abs(sum(gap for _, gap in members)) for _, members in bins) / len(rated)
