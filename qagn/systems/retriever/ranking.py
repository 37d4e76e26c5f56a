"""From a graph's scores to its best passages, each with the one that led to it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_LEAST_LEAD, _LEAST_SCORE_OF_A_SOURCE = 7, 0.1


class Hit(NamedTuple):
    number: int  # of the passage, in its corpus
    score: float  # the probability that the question needs it
    via: int | None  # the passage that led to it


def best_hits(graphs: NDArray[Any], scores: NDArray[np.float32], top_k: int) -> Iterator[list[Hit]]:
    """scores: [questions, passages], with padding last."""
    rows = np.arange(len(graphs))[:, None]
    best = np.argsort(-scores, axis=1, kind="stable")[:, :top_k]
    neighbours, leads = graphs["neighbours"][rows, best], graphs["leads"][rows, best]
    source_scores = scores[rows[:, :, None], neighbours]
    credit = leads * source_scores * (leads >= _LEAST_LEAD) * (source_scores >= _LEAST_SCORE_OF_A_SOURCE)
    sources = np.take_along_axis(neighbours, credit.argmax(2)[:, :, None], 2)[:, :, 0]
    passages = graphs["passages"]
    vias = np.where(credit.max(2) > 0, passages[rows, sources], -1)
    columns = passages[rows, best], scores[rows, best].astype(float).round(6), vias
    for count, *hits in zip(graphs["passage_count"].tolist(), *(column.tolist() for column in columns), strict=True):
        yield [Hit(number, score, None if via < 0 else via) for number, score, via in zip(*hits, strict=True)][:count]
