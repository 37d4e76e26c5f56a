"""Position bias: whether a mention's place in its support alone says that it is the answer."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.stats
import torch
import torch.nn.functional as F
from torch import nn

from qagn import _core
from qagn.graph.builder import PLAIN_COLUMNS, with_graphs
from qagn.graph.columns import Array
from qagn.graph.source import batch_of, open_chunks
from qagn.systems.graph.pos_qagn import positional_embedding

EPOCHS, _WIDTH, _BATCH = 10, 512, 8192


class Mentions(NamedTuple):
    position: Array
    is_answer: Array
    question: Array


def read_mentions(store: Path) -> Mentions:
    """The candidates' exact mentions."""
    parts: list[tuple[Array, ...]] = []
    for chunk in open_chunks([store]):
        for batch in with_graphs(batch_of(chunk), PLAIN_COLUMNS):
            for index, record in enumerate(batch.records):
                graph = batch.columns.slice(index, index + 1)
                right = np.isin(graph["name_keys"][:, 0], list(map(_core.name_hash, record.answers)))
                kept = graph["node_exact"].view(bool) & (graph["node_entity"] < len(record.names))
                parts.append(
                    (graph["node_position"][kept], right[graph["node_entity"][kept]], np.full(kept.sum(), len(parts)))
                )
    return Mentions(*map(np.concatenate, zip(*parts, strict=True)))


def auc(scores: Array, labels: Array) -> float:
    """The chance that an answer's mention outscores another's."""
    pairs = int(labels.sum()) * int((~labels).sum())
    return float(scipy.stats.mannwhitneyu(scores[labels], scores[~labels]).statistic / pairs) if pairs else 0.5


def classify(splits: dict[str, Mentions]) -> list[dict[str, Any]]:
    """The paper's classifier on positional embeddings, scored on each split after the first epoch and the last."""
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(_WIDTH, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 1))
    optimiser = torch.optim.Adam(network.parameters())

    def logits(positions: Array) -> torch.Tensor:
        distinct, places = torch.from_numpy(positions).unique(return_inverse=True)
        return network(positional_embedding(distinct, _WIDTH))[places, 0]

    rows, train = [], splits["train"]
    for epoch in range(1, EPOCHS + 1):
        for batch in torch.randperm(len(train.position)).split(_BATCH):
            optimiser.zero_grad()
            labels = torch.from_numpy(train.is_answer[batch.numpy()]).float()
            F.binary_cross_entropy_with_logits(logits(train.position[batch.numpy()]), labels).backward()
            optimiser.step()
        if epoch in (1, EPOCHS):
            rows += [
                {"epoch": epoch, "split": name} | _scores(logits(m.position).detach(), m) for name, m in splits.items()
            ]
    return rows


def _scores(logits: torch.Tensor, mentions: Mentions) -> dict[str, Any]:
    labels, said = mentions.is_answer, logits.numpy() > 0
    hits = int((said & labels).sum())
    # A question's mentions aren't independent, so the interval resamples whole questions.
    questions = np.split(np.arange(len(labels)), np.unique(mentions.question, return_index=True)[1][1:])
    draws = np.random.default_rng(0).integers(len(questions), size=(100, len(questions)))
    samples = (np.concatenate([questions[question] for question in draw]) for draw in draws)
    return {
        "mentions": len(labels),
        "accuracy": float((said == labels).mean()),
        "always_no": float(1 - labels.mean()),
        "loss": float(F.binary_cross_entropy_with_logits(logits, torch.from_numpy(labels).float())),
        "precision": hits / max(int(said.sum()), 1),
        "recall": hits / max(int(labels.sum()), 1),
        "f1": 2 * hits / max(int(said.sum() + labels.sum()), 1),
        "auc": auc(logits.numpy(), labels),
        "auc_interval": np.percentile([auc(logits.numpy()[s], labels[s]) for s in samples], [2.5, 97.5]).tolist(),
    }
