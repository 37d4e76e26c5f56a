"""How far a score can be trusted."""

import math
import statistics
from collections.abc import Sequence

_Z = 1.959964  # for 95%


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
