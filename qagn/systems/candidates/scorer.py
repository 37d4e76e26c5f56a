"""The module that hosts call: a network's scores, as log-probabilities of the candidates."""

from typing import Any

import torch
from torch import Tensor, nn

from qagn.layers.fitted import Fitted
from qagn.layers.layout import Layout, across_batch, candidate_mask, level


def over_candidates(scores: Tensor, graphs: dict[str, Tensor]) -> Tensor:
    """A score for each name, to a log-probability for each candidate.

    Where several candidates spell one name, the tidiest takes its whole probability and the others get none.
    """
    names = level(graphs, "name", "name_entity")
    scores = scores.float().index_select(0, across_batch(graphs["name_entity"], names, names.offsets))
    log_probabilities = names.log_softmax(scores.masked_fill(graphs["name_leads"] == 0, -torch.inf))
    return log_probabilities.masked_select(candidate_mask(graphs))


class Scorer(Fitted):
    """`graphs` maps a store's column names to a run of records' rows, with each `*_offsets` starting at 0."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network: Any = network

    def forward(self, graphs: dict[str, Tensor], normalisers: Tensor | None = None) -> Tensor:
        """One log-probability for each candidate, record after record."""
        return self.explain(graphs, normalisers)[0]

    @torch.jit.export
    def explain(self, graphs: dict[str, Tensor], normalisers: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """As forward, with each node's score and its share of the query's attention."""
        scores, node_scores, attention = self.network(graphs, Layout(graphs), normalisers)
        return over_candidates(scores, graphs), node_scores.float(), attention.float()
