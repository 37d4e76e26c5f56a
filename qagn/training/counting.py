"""Counts answer statistics over the training questions."""

from collections.abc import Iterable

import numpy as np
import torch

from qagn.graph.graphs import Array, Graphs
from qagn.models.statistics import POOLS, AnswerStatistics

_MOST_COUNT = np.iinfo(np.int16).max
_MERGED_EVERY = 500  # blocks


def own_counts(graphs: Graphs) -> Array:
    """[names, keys, pools, 2]: what each question adds to the wins and offers of its candidates' keys.

    Training takes these out again. A count that included the question itself would give its answer away.
    """
    won = graphs["name_won"]
    counts = np.zeros((*won.shape, POOLS, 2), np.float32)
    pool = np.repeat(graphs["record_constructed"], graphs.sizes("name"))
    counts[np.arange(len(won)), :, pool] = np.stack([won, np.ones_like(won)], -1)
    return counts


def add_counts(statistics: AnswerStatistics, blocks: Iterable[Graphs]) -> None:
    keys, counts = [statistics.keys.numpy()], [statistics.counts.numpy()]
    for graphs in blocks:
        offered = graphs["name_leads"].view(bool)
        block_keys = graphs["name_keys"][offered]
        record = np.repeat(np.arange(len(graphs)), graphs.sizes("name"))[offered, None]
        # A question counts once for a key, however many of its candidates have it. Keys are random 64-bit numbers.
        once = np.unique(block_keys + record, return_index=True)[1]
        keys.append(block_keys.ravel()[once])
        counts.append(own_counts(graphs)[offered].reshape(-1, POOLS, 2)[once])
        if len(keys) > _MERGED_EVERY:
            keys, counts = ([merged] for merged in _merge(keys, counts))
    statistics.keys, statistics.counts = map(torch.from_numpy, _merge(keys, counts))


def _merge(keys: list[Array], counts: list[Array]) -> tuple[Array, Array]:
    joined = np.concatenate(keys)
    order = np.argsort(joined)
    distinct, starts = np.unique(joined[order], return_index=True)
    totals = np.add.reduceat(np.concatenate(counts, dtype=np.float32)[order], starts)
    totals *= np.minimum(1, _MOST_COUNT / np.maximum(totals[..., 1:], 1))  # scaled together, to keep the win rate
    return distinct, totals.round().astype(np.int16)
