"""Turns a batch's scores into each record's ranking."""

import itertools

import numpy as np

from qagn import _core
from qagn.errors import RecordError
from qagn.graph.batch import Batch
from qagn.graph.columns import Array, offsets_of
from qagn.records.rows import Ranked

NO_SCORE = RecordError("no_score", "the model's scores for this record are not numbers; train the model again")


def rank(batch: Batch, log_probabilities: Array, top_k: int) -> tuple[Array, list[list[Ranked]]]:
    """Each record's best candidate by its number, which is -1 where it has none, and its ranking."""
    counts = batch.columns.candidate_counts()
    record = np.repeat(np.arange(len(counts)), counts)
    # A tie goes by the name's hash, so that the order of the candidates can't decide it.
    hashes = batch.columns["name_keys"][np.arange(len(record)) + record, 0]  # each record's subject has a row too
    place = np.arange(len(record)) - offsets_of(counts)[record]
    listed = np.lexsort((hashes, -log_probabilities, record))[place < top_k]
    numbers, bounds = place[listed], offsets_of(np.minimum(counts, top_k))
    candidates = _core.pick([each.candidates for each in batch.records], numbers, bounds)
    ranked = list(map(Ranked, candidates, rounded_probabilities(log_probabilities[listed])))
    best = np.full(len(counts), -1)
    best[counts > 0] = numbers[bounds[:-1][counts > 0]]
    return best, [ranked[start:stop] for start, stop in itertools.pairwise(bounds.tolist())]


def rounded_probabilities(log_probabilities: Array) -> list[float]:
    """To float32's six digits. Powers of ten are exact up to 10^22, below which a probability rounds to 0."""
    probabilities = np.exp(log_probabilities.astype(np.float64))
    scale = 10.0 ** np.minimum(5 - np.floor(np.log10(np.maximum(probabilities, 1e-30))), 22)
    rounded: list[float] = np.minimum(np.round(probabilities * scale) / scale, 1).tolist()
    return rounded
