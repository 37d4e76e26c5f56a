"""The module that hosts call: a network's scores, as log-probabilities of the candidates."""

from typing import Any

import torch
from torch import Tensor, nn

from qagn.layers.fitted import Fitted
from qagn.layers.layout import Layout, across_batch, candidate_mask, level
from qagn.records.rows import Basis

BASES: tuple[Basis, ...] = ("guessed", "inferred", "stated")


def over_candidates(scores: Tensor, graphs: dict[str, Tensor]) -> Tensor:
    """A score for each name, to a log-probability for each candidate.

    Where several candidates spell one name, the tidiest takes its whole probability and the others get none.
    """
    names = level(graphs, "name", "name_entity")
    scores = scores.float().index_select(0, across_batch(graphs["name_entity"], names, names.offsets))
    log_probabilities = names.log_softmax(scores.masked_fill(graphs["name_leads"] == 0, -torch.inf))
    return log_probabilities.masked_select(candidate_mask(graphs))


def reached(graphs: dict[str, Tensor]) -> Tensor:
    """[names]: 1 for one that the home mentions, or a support that links lead to from there; otherwise 0."""
    nodes = level(graphs, "node", "node_entity")
    parents = graphs["support_parent"].index_select(
        0, across_batch(graphs["node_document"], nodes, graphs["support_offsets"])
    )
    on_route = (parents >= 0) | (graphs["node_document"] == nodes.spread(graphs["record_home"]))
    entities = across_batch(graphs["node_entity"], nodes, graphs["name_offsets"])
    return torch.zeros_like(graphs["name_leads"]).scatter_reduce_(0, entities, on_route.to(torch.uint8), "amax")


def by_candidate(by_entity: Tensor, graphs: dict[str, Tensor]) -> Tensor:
    names = level(graphs, "name", "name_entity")
    by_name = by_entity.index_select(0, across_batch(graphs["name_entity"], names, names.offsets))
    return by_name.masked_select(candidate_mask(graphs))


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

    @torch.jit.export
    def judge(
        self, graphs: dict[str, Tensor], normalisers: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        """As explain, with what each candidate would rest on as the answer, as an index into BASES.

        Last come the log-odds that each path states the relation, which only a window reader has.
        """
        log_probabilities, node_scores, attention = self.explain(graphs, normalisers)
        return log_probabilities, node_scores, attention, by_candidate(reached(graphs), graphs), attention[:0]
