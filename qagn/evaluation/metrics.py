"""The scores of a set of predictions. Every question counts, answered or not."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from qagn.errors import MissingExtraError
from qagn.evaluation.intervals import wilson_interval
from qagn.evaluation.outcomes import Outcome, Pairing
from qagn.evaluation.text import exact_match, f1, overlap_scores, score_interval
from qagn.records.files import StrPath

THRESHOLDS = (0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.3, 0.0)
_BINS = 10


def evaluate(predictions: StrPath, gold: StrPath) -> dict[str, Any]:
    pairing = Pairing(predictions, gold)
    outcomes = [outcome for _, _, outcome in pairing]
    scores, warnings = summarise(outcomes), pairing.warnings
    if written := [outcome for outcome in outcomes if outcome.written is not None]:
        try:
            overlap = overlap_scores([outcome.written or "" for outcome in written], [o.gold for o in written])
            warnings += [overlap.pop("no_meteor")] if "no_meteor" in overlap else []
        except MissingExtraError as error:
            overlap, warnings = None, [*warnings, f"no BLEU, METEOR, ROUGE-L or CIDEr: {error}"]
        scores["overlap"] = overlap
    return scores | {"warnings": warnings}


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    by_relation = defaultdict(list)
    for outcome in outcomes:
        by_relation[outcome.relation].append(outcome)
    unseen = [outcome for outcome in outcomes if not outcome.seen]
    rated = [outcome for outcome in outcomes if outcome.probability is not None]
    nlls = [outcome.nll for outcome in outcomes if outcome.nll is not None]
    return accuracy(outcomes) | {
        "top2": _top(outcomes, 2),
        "top5": _top(outcomes, 5),
        "nll": fmean(nlls) if nlls else None,
        "nll_estimated": sum(o.rank == math.inf and o.ranks_known < math.inf for o in outcomes),
        "unanswered": sum(not outcome.answered for outcome in outcomes),
        "seen_in_training": len(outcomes) - len(unseen),
        "unseen": accuracy(unseen),
        "calibration_error": _calibration_error(rated) if rated else None,
        "coverage": [_above(threshold, rated, len(outcomes)) for threshold in THRESHOLDS] if rated else [],
        "relations": {
            relation: accuracy(group) for relation, group in sorted(by_relation.items(), key=lambda item: -len(item[1]))
        },
    }


def accuracy(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    right, count = sum(outcome.right for outcome in outcomes), len(outcomes)
    if not count:
        return {"count": 0, "accuracy": None, "interval": None}
    return {"count": count, "accuracy": right / count, "interval": wilson_interval(right, count)} | _text(outcomes)


def _text(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Exact match and F1, where any question offers no candidates."""
    if not (written := [(o.written, o.gold) for o in outcomes if o.written is not None]):
        return {}
    matches, overlaps = sum(exact_match(*pair) for pair in written), [f1(*pair) for pair in written]
    scores = {"exact_match": matches / len(written), "exact_match_interval": wilson_interval(matches, len(written))}
    return {"text": {"count": len(written), **scores, "f1": fmean(overlaps), "f1_interval": score_interval(overlaps)}}


def _top(outcomes: Sequence[Outcome], k: int) -> float | None:
    """None where some ranking is too short to tell."""
    if any(outcome.rank is None or outcome.ranks_known < k for outcome in outcomes):
        return None
    return fmean(outcome.rank is not None and outcome.rank <= k for outcome in outcomes)


def _above(threshold: float, rated: Sequence[Outcome], count: int) -> dict[str, Any]:
    kept = [outcome for outcome in rated if (outcome.probability or 0) >= threshold]
    return {"threshold": threshold, "coverage": len(kept) / count} | accuracy(kept)


def _calibration_error(rated: Sequence[Outcome]) -> float:
    """The mean gap between probability and accuracy, over ten bins of equal width."""
    gaps = sorted((min(int((o.probability or 0) * _BINS), _BINS - 1), (o.probability or 0) - o.right) for o in rated)
    bins = itertools.groupby(gaps, key=lambda gap: gap[0])
    return sum(abs(sum(gap for _, gap in members)) for _, members in bins) / len(rated)
