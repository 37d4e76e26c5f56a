"""Which candidates are right, the likelihood of those, and the calibration that follows training."""

import numpy as np
import torch
from torch import Tensor

from qagn import _core
from qagn.errors import RecordError
from qagn.graph.batch import Batch
from qagn.graph.columns import Array, Columns, offsets_of
from qagn.layers.devices import CPU, to_device
from qagn.layers.groups import Groups, runs
from qagn.layers.layout import candidate_mask
from qagn.records.record import Record
from qagn.systems.system import Refuse

_PAPERS_MOST_NODES = 500
LABEL_COLUMNS = ("name_correct", "name_won", "record_constructed", "record_stated")
UNKNOWN, UNSTATED, STATED = range(3)  # the values of record_stated


def labelled(batch: Batch, refuse: Refuse, *, paper_filter: bool = False) -> Columns:
    """The usable graphs, with the columns that only training reads."""
    graphs, keys = batch.columns, batch.columns["name_keys"]
    correct, won, usable = np.zeros(len(keys), bool), np.zeros(keys.shape, bool), []
    for index, (record, first) in enumerate(zip(batch.records, graphs["name_offsets"], strict=False)):
        rows = slice(first, first + len(record.names))
        try:
            correct[rows] = _answer_mask(record, keys[rows, 0])
            won[rows] = (keys[rows, None] == keys[rows][correct[rows]]).any(1)
            if paper_filter:
                nodes = slice(*graphs["node_offsets"][index : index + 2])
                _apply_paper_filter(graphs["node_entity"][nodes], correct[rows])
            usable.append(index)
        except RecordError as error:
            refuse(record.refuse(error))
    constructed = np.array([record.constructed for record in batch.records], bool)
    marks = [record.fields.get("stated") for record in batch.records]
    stated = np.array([STATED if mark is True else UNSTATED if mark is False else UNKNOWN for mark in marks], np.uint8)
    values = correct, won, constructed, stated
    labels = {name: column.view(np.uint8) for name, column in zip(LABEL_COLUMNS, values, strict=True)}
    return Columns(graphs.arrays | labels).take(np.array(usable, int))


def _apply_paper_filter(entities: Array, correct: Array) -> None:
    if len(entities) > _PAPERS_MOST_NODES:
        raise RecordError("filtered", f"the paper's filter leaves out graphs of over {_PAPERS_MOST_NODES} nodes")
    if not np.isin(entities, np.flatnonzero(correct)).any():
        raise RecordError("filtered", "the paper's filter leaves out graphs with no node for the answer")


def _answer_mask(record: Record, hashes: Array) -> Array:
    if not record.names:
        raise RecordError("no_candidates", 'the record has no "candidates"')
    if not (answers := record.answers):
        raise RecordError("no_answer", 'the record has no "answer"')
    mask = (hashes[:, None] == np.array([_core.name_hash(answer) for answer in answers], np.int64)).any(1)
    if not mask.any():
        raise RecordError("answer_not_offered", f"the answer, {answers[0]!r}, is not among the candidates")
    return mask


class Labels:
    """One entry a candidate."""

    def __init__(self, graphs: Columns, device: torch.device) -> None:
        is_candidate = candidate_mask(to_device(graphs.arrays, CPU))
        self.correct = torch.from_numpy(graphs["name_correct"])[is_candidate].bool().to(device)
        self.records: Groups = runs(
            torch.from_numpy(offsets_of(graphs.candidate_counts())).to(device), len(self.correct)
        )

    def nll(self, scores: Tensor) -> Tensor:
        """For each question, -log P(a right answer)."""
        right = self.records.logsumexp(scores.masked_fill(~self.correct, -torch.inf))
        return self.records.logsumexp(scores) - right

    def hits(self, scores: Tensor) -> Tensor:
        right = self.records.max(scores.masked_fill(~self.correct, -torch.inf), 0)
        return right > self.records.max(scores.masked_fill(self.correct, -torch.inf), 0)


def fit_mixture(measured: list[tuple[Labels, Tensor]]) -> Tensor:
    """The weights for [candidates, parts] scores with the best NLL. A weak pull to 1 keeps a few questions harmless."""
    log_weights = measured[0][1].new_zeros(measured[0][1].shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([log_weights], line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        total = 2 * log_weights.square().sum()
        for labels, parts in measured:
            total = total + labels.nll(parts.clamp(min=-1e4) @ log_weights.exp()).sum()
        total.backward()
        return total

    optimiser.step(loss)
    return log_weights.detach().exp()
