"""What a system with a language model offers the extractor."""

from collections.abc import Callable, Sequence
from typing import NamedTuple


class Advice(NamedTuple):
    scores: list[float]  # log P(answer | prompt), for each answer that was offered
    written: str  # the language model's own answer
    written_score: float


class Adviser(NamedTuple):
    ask: Callable[[Sequence[tuple[str, list[str]]]], list[Advice]]  # takes prompts, each with the answers it offers
    calibration: tuple[float, float]  # a slope and an intercept, on the log-odds of what it helps to find
