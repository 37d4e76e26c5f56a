"""Counts answer statistics over real questions and facts."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch

from qagn import _core
from qagn.corpus.facts import Fact
from qagn.graph.builder import PLAIN_COLUMNS, build_batches
from qagn.graph.columns import Array, Columns
from qagn.layers.statistics import FACTS, OFFERS, WINS, AnswerStatistics
from qagn.records.record import parse_record

_MOST_COUNT = np.iinfo(np.int16).max
_MERGED_EVERY = 500  # blocks
_FACTS_AT_ONCE = 1000


def own_counts(graphs: Columns) -> Array:
    """[names, keys, 3]: what each question adds to its candidates' counts. A constructed one stands for its fact.

    Training takes these out again. A count that included the question itself would give its answer away.
    """
    won = graphs["name_won"]
    constructed = np.repeat(graphs["record_constructed"], graphs.sizes("name"))[:, None]
    counts = np.empty((*won.shape, 3), np.float32)
    counts[..., WINS], counts[..., OFFERS], counts[..., FACTS] = (
        won * (1 - constructed),
        1 - constructed,
        won * constructed,
    )
    return counts


def add_counts(
    statistics: AnswerStatistics, blocks: Iterable[Columns], facts: Sequence[Fact] = (), *, constructed: bool = False
) -> None:
    """With `constructed`, such questions count too, each as the fact that it stands for."""
    counted, counted_facts = set(statistics.counted.tolist()), set(statistics.counted_facts.tolist())
    before = statistics.keys.numpy(), statistics.counts.numpy()
    unlisted = not counted_facts and before[1][:, FACTS].any()
    new = {key: fact for fact in facts if (key := _core.name_hash(" | ".join(fact))) not in counted_facts}
    parts = [before]
    for part in itertools.chain(
        (_count_questions(graphs, counted, constructed) for graphs in blocks), _count_facts(list(new.values()))
    ):
        parts = [*parts, part] if len(parts) < _MERGED_EVERY else [_merge([*parts, part])]
    keys, counts = _merge(parts)
    if unlisted:  # the model doesn't say which facts it holds, and these may be the same, so the larger count stands
        rows = np.searchsorted(keys, before[0])
        counts[rows, FACTS] = np.maximum(counts[rows, FACTS] - before[1][:, FACTS], before[1][:, FACTS])
    else:
        statistics.counted_facts = torch.tensor(sorted([*counted_facts, *new]), dtype=torch.int64)
    counts[:, [WINS, OFFERS]] *= _MOST_COUNT / np.maximum(counts[:, [OFFERS]], _MOST_COUNT)  # keeps the win rate
    statistics.keys = torch.from_numpy(keys)
    statistics.index_keys()
    statistics.counts = torch.from_numpy(counts.round().clip(max=_MOST_COUNT).astype(np.int16))
    statistics.counted = torch.tensor(sorted(counted), dtype=torch.int64)


def _count_questions(graphs: Columns, counted: set[int], constructed: bool) -> tuple[Array, Array]:
    new = np.zeros(len(graphs), bool)
    for record in np.flatnonzero((graphs["record_constructed"] == 0) | constructed):
        keys = int(graphs["record_question"][record]), int(graphs["record_fingerprint"][record])
        new[record] = counted.isdisjoint(keys)  # as in Fitted, one whose relation wasn't kept is there by fingerprint
        counted.add(keys[0])
    records = np.repeat(np.arange(len(graphs)), graphs.sizes("name"))
    offered = graphs["name_leads"].view(bool) & new[records]
    keys = graphs["name_keys"][offered]
    # A question counts once for a key, however many of its candidates have it. Keys are random 64-bit numbers.
    once = np.unique(keys + records[offered, None], return_index=True)[1]
    return keys.ravel()[once], own_counts(graphs)[offered].reshape(-1, 3)[once]


def _count_facts(facts: Sequence[Fact]) -> Iterator[tuple[Array, Array]]:
    for start in range(0, len(facts), _FACTS_AT_ONCE):
        offers = [
            {"query": fact.relation, "candidates": [fact.object]} for fact in facts[start : start + _FACTS_AT_ONCE]
        ]
        for batch in build_batches([parse_record(offer, None, 0) for offer in offers], PLAIN_COLUMNS):
            keys = batch.columns["name_keys"][batch.columns["name_leads"].view(bool)].ravel()
            yield keys, np.tile(np.eye(3, dtype=np.float32)[FACTS], (len(keys), 1))


def _merge(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    keys = np.concatenate([keys for keys, _ in parts])
    order = np.argsort(keys)
    distinct, starts = np.unique(keys[order], return_index=True)
    return distinct, np.add.reduceat(np.concatenate([counts for _, counts in parts], dtype=np.float32)[order], starts)
