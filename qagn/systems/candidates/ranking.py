"""Turns a batch's scores into each record's ranking."""

import itertools

import numpy as np

from qagn.errors import RecordError
from qagn.graph.batch import Batch
from qagn.graph.columns import Array, offsets_of
from qagn.records.rows import Ranked

NO_SCORE = RecordError("no_score", "the model's scores for this record are not numbers; train the model again")


def rank(batch: Batch, log_probabilities: Array, top_k: int) -> list[tuple[list[int], list[Ranked]]]:
    """For each record, its best candidates by number, and as its row lists them."""
    counts = batch.columns.candidate_counts()
    record = np.repeat(np.arange(len(counts)), counts)
    place = np.arange(len(record)) - offsets_of(counts)[record]
    # A tie goes by the name's hash, so that the order of the candidates can't decide it.
    hashes = batch.columns["name_keys"][batch.columns["name_offsets"][record] + place, 0]
    listed = np.lexsort((hashes, -log_probabilities, record))[place < top_k]
    numbers, probabilities = place[listed].tolist(), rounded_probabilities(log_probabilities[listed])
    bounds = itertools.pairwise(offsets_of(np.minimum(counts, top_k)).tolist())
    return [
        (numbers[a:b], [Ranked(each.candidates[numbers[i]], probabilities[i]) for i in range(a, b)])
        for each, (a, b) in zip(batch.records, bounds, strict=True)
    ]


def rounded_probabilities(log_probabilities: Array) -> list[float]:
    """To float32's six digits. Powers of ten are exact up to 10^22, below which a probability rounds to 0."""
    probabilities = np.exp(log_probabilities.astype(np.float64))
    scale = 10.0 ** np.minimum(5 - np.floor(np.log10(np.maximum(probabilities, 1e-30))), 22)
    return list(np.minimum(np.round(probabilities * scale) / scale, 1).tolist())
