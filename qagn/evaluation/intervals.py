"""How far a score can be trusted."""

import functools
import math
import statistics
from collections.abc import Sequence

import numpy as np

_Z = 1.959964  # for 95%
_DRAWS = 40_000


@functools.cache  # SciPy takes a millisecond a call, and rare relations share their counts
def wilson_interval(right: int, count: int) -> tuple[float, float]:
    from scipy.stats import binomtest

    low, high = binomtest(right, count).proportion_ci(method="wilson")
    return float(low), float(high)


def mcnemar(first: Sequence[bool], second: Sequence[bool]) -> tuple[int, int, float]:
    """The questions that only the first gets right, those that only the second does, and the exact two-sided p."""
    from scipy.stats import binomtest

    only_first = sum(a and not b for a, b in zip(first, second, strict=True))
    only_second = sum(b and not a for a, b in zip(first, second, strict=True))
    disagreements = only_first + only_second
    return only_first, only_second, float(binomtest(only_first, disagreements).pvalue) if disagreements else 1.0


def mean_interval(values: Sequence[float]) -> tuple[float, float]:
    half = _Z * statistics.pstdev(values) / math.sqrt(len(values))
    return statistics.fmean(values) - half, statistics.fmean(values) + half


def f1_interval(right: int, given: int, answerable: int, both: int) -> tuple[float, float]:
    """Of F1 = 2 right / (given + answerable), where `both` questions are answerable and were given an answer.

    The interval is Jeffreys', from seeded draws of the shares of the three kinds of question that F1 counts.
    """
    counts = np.array([right, both - right, given + answerable - 2 * both])
    hits, wrong, one_sided = np.random.default_rng(0).dirichlet(counts + 0.5, _DRAWS).T
    low, high = np.quantile(2 * hits / (2 * hits + 2 * wrong + one_sided), [0.025, 0.975]).tolist()
    score = 2 * right / (given + answerable)
    return min(low, score), max(high, score)
