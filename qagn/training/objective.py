"""The likelihood that training maximises, and the calibration that follows it."""

import math
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from qagn.graph.graphs import Graphs
from qagn.models.groups import Groups, runs
from qagn.models.mhpgm import MHPGM, rows_of
from qagn.models.model import to_device
from qagn.models.scorer import Scorer
from qagn.training.counting import own_counts

_LABELS = ("name_correct", "name_won", "record_constructed", "record_apart", "record_counted", "json_offsets")


class Labels:
    """One entry a candidate."""

    def __init__(self, graphs: Graphs, device: torch.device) -> None:
        offsets = torch.from_numpy(graphs["name_offsets"])
        is_candidate = torch.ones(int(offsets[-1]), dtype=torch.bool).index_fill_(0, offsets[1:] - 1, False)
        self.correct = torch.from_numpy(graphs["name_correct"])[is_candidate].bool().to(device)
        self.records: Groups = runs((offsets - torch.arange(len(offsets))).to(device), len(self.correct))

    def nll(self, scores: Tensor) -> Tensor:
        """For each question, -log P(a right answer)."""
        right = self.records.logsumexp(scores.masked_fill(~self.correct, -torch.inf))
        return self.records.logsumexp(scores) - right

    def hits(self, scores: Tensor) -> Tensor:
        right = self.records.max(scores.masked_fill(~self.correct, -torch.inf), 0)
        return right > self.records.max(scores.masked_fill(self.correct, -torch.inf), 0)


def score(scorer: Scorer, graphs: Graphs, device: torch.device) -> Tensor:
    """Out of training, the model is given just what it would be in prediction."""
    columns = {name: values for name, values in graphs.columns.items() if name not in _LABELS}
    if scorer.training:
        columns |= {"name_own_counts": own_counts(graphs), "record_constructed": graphs["record_apart"]}
    elif graphs["record_counted"].any():  # a new question's fact wouldn't be among the statistics
        columns["name_own_counts"] = (
            own_counts(graphs) * np.repeat(graphs["record_counted"], graphs.sizes("name"))[:, None, None]
        )
    tensors = to_device(columns, device)
    log_probabilities: Tensor = scorer(tensors, tensors["node_normalisers"])
    return log_probabilities


def losses(scorer: Scorer, graphs: Graphs, device: torch.device, *, mixed: bool = False) -> tuple[Tensor, Tensor]:
    """Each question's NLL, and whether it is right. A written answer counts as right at a probability over a half."""
    with torch.autocast(device.type, torch.bfloat16, enabled=mixed):
        if isinstance(network := scorer.network, MHPGM):
            tensors, records = to_device(graphs.columns, device), torch.arange(len(graphs), device=device)
            rows, real = rows_of(tensors, "answer", records)
            written = network.decoder(network.read(tensors, records), tensors["answer_words"][rows] * real[..., None])
            nll = -written.masked_fill(~real, -torch.inf).logsumexp(1)
            return nll, nll.detach() < math.log(2)
        scores = score(scorer, graphs, device)
    labels = Labels(graphs, device)
    return labels.nll(scores), labels.hits(scores.detach())


@torch.no_grad()
def measure(scorer: Scorer, blocks: Iterable[Graphs], device: torch.device) -> tuple[float, float]:
    """Mean NLL and accuracy."""
    scorer.eval()
    nll, hits = zip(*(losses(scorer, graphs, device) for graphs in blocks), strict=True)
    return float(torch.cat(nll).mean()), float(torch.cat(hits).float().mean())


def calibrate(scorer: Scorer, blocks: Iterable[Graphs], device: torch.device) -> None:
    """Fit the weights of the network's parts. Their sum acts as the temperature."""
    mixture = scorer.eval().network.get_buffer("mixture")
    measured = []
    with torch.no_grad():
        for graphs in blocks:
            parts = []
            for alone in torch.eye(len(mixture)):
                mixture.copy_(alone)
                parts.append(score(scorer, graphs, device))
            measured.append((Labels(graphs, device), torch.stack(parts, 1)))
    mixture.copy_(fit_mixture(measured))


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
