"""Turns a batch's scores into rows."""

from collections.abc import Iterator

import numpy as np

from qagn.errors import RecordError
from qagn.graph.builder import Batch
from qagn.graph.graphs import Array
from qagn.prediction.engine import Scores
from qagn.prediction.evidence import evidence_spans
from qagn.records.record import Refusal
from qagn.records.rows import Evidence, Ranked, Row

_NO_CANDIDATES = RecordError("no_candidates", 'the record has no "candidates"; give at least one')
_NO_SUPPORTS = RecordError("no_supports", 'the record has no "supports" to write an answer from')
_NO_SCORE = RecordError("no_score", "the model's scores for this record are not numbers; train the model again")


def ranked_rows(batch: Batch, scores: Scores, *, top_k: int, explain: bool) -> Iterator[Row]:
    """A row for each of the batch's entries."""
    graphs = batch.graphs
    offsets = graphs["name_offsets"] - np.arange(len(graphs) + 1)
    record = np.repeat(np.arange(len(graphs)), np.diff(offsets))
    # A tie goes by the name's hash, so that the order of the candidates can't decide it.
    hashes = graphs["name_keys"][np.arange(len(record)) + record, 0]
    order = np.lexsort((hashes, -scores.log_probabilities, record))
    listed = np.arange(len(record)) - offsets[record] < top_k
    candidates = (order - offsets[record])[listed].tolist()
    probabilities = _six_digits(np.exp(scores.log_probabilities[order[listed]].astype(np.float64))).tolist()

    index, start, seen = 0, 0, scores.seen.tolist()
    for entry in batch.entries:
        if isinstance(entry, Refusal):
            yield Row.of_refusal(entry)
            continue
        stop = start + min(top_k, len(entry.names))
        ranking = [Ranked(entry.candidates[candidates[i]], probabilities[i]) for i in range(start, stop)]
        written = scores.written.get(index, []) if scores.written else []
        if written:
            chances = _six_digits(np.exp([answer.log_probability for answer in written])).tolist()
            ranking = [Ranked(answer.text, chance) for answer, chance in zip(written, chances, strict=True)][:top_k]
        if written or (ranking and ranking[0].probability > 0):
            row = Row(entry.id, ranking[0].candidate, ranking[0].probability, ranking, seen[index])
            if explain:
                if scores.written is None:
                    spans = evidence_spans(graphs, index, candidates[start], scores.node_scores)
                else:  # the generative reader doesn't use the graph
                    spans = written[0].copied if written else []
                row.evidence = [
                    Evidence(
                        support, a, b, entry.supports[support][a:b], entry.titles[support] if entry.titles else None
                    )
                    for support, a, b in spans
                ]
                row.paths = scores.paths[index] if scores.paths else None
            yield row
        elif scores.written is not None and not entry.names and not entry.supports:
            yield Row.of_refusal(entry.refuse(_NO_SUPPORTS))
        else:
            yield Row.of_refusal(entry.refuse(_NO_SCORE if ranking or scores.written else _NO_CANDIDATES))
        index, start = index + 1, stop


def _six_digits(probabilities: Array) -> Array:
    """float32 holds no more. Powers of ten are exact up to 10^22, below which a probability rounds to 0."""
    scale = 10.0 ** np.minimum(5 - np.floor(np.log10(np.maximum(probabilities, 1e-30))), 22)
    return np.minimum(np.round(probabilities * scale) / scale, 1)
