"""The module that hosts call: a network's scores, as log-probabilities of the candidates."""

from typing import Any

import torch
from torch import Tensor, nn

from qagn.layers.fitted import Fitted
from qagn.layers.layout import Layout
from qagn.records.rows import Basis

BASES: tuple[Basis, ...] = ("guessed", "inferred", "stated")


def reached(graphs: dict[str, Tensor], layout: Layout) -> Tensor:
    """[names]: 1 for one that the home mentions, or a support that links lead to from there; otherwise 0."""
    supports = layout.supports
    is_home = supports.order == supports.spread(supports.offsets[:-1] + graphs["record_home"])
    on_route = layout.documents.spread(((graphs["support_parent"] >= 0) | is_home).to(torch.uint8))
    return torch.zeros_like(graphs["name_leads"]).scatter_reduce_(0, layout.mentions.ids, on_route, "amax")


def bases_by_route(graphs: dict[str, Tensor]) -> Tensor:
    """For each candidate, an index into BASES, where there is no window reader."""
    layout = Layout(graphs)
    return layout.candidates.of(reached(graphs, layout))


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
        return self._explain(graphs, Layout(graphs), normalisers)

    def _explain(
        self, graphs: dict[str, Tensor], layout: Layout, normalisers: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        scores, node_scores, attention = self.network(graphs, layout, normalisers)
        return layout.candidates.log_softmax(scores), node_scores.float(), attention.float()

    @torch.jit.export
    def judge(
        self, graphs: dict[str, Tensor], normalisers: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        """As explain, with what each candidate would rest on as the answer, as an index into BASES.

        Last come the log-odds that each path states the relation, which only a window reader has.
        """
        layout = Layout(graphs)
        log_probabilities, node_scores, attention = self._explain(graphs, layout, normalisers)
        return log_probabilities, node_scores, attention, layout.candidates.of(reached(graphs, layout)), attention[:0]
