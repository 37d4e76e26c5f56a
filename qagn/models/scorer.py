"""The module that hosts call: any system's scores, as log-probabilities of the candidates."""

from typing import Any

import torch
from torch import Tensor, nn

from qagn.encoders.static import find
from qagn.models.layout import Layout, across_batch


class Scorer(nn.Module):
    """`graphs` maps a store's column names to a run of records' rows, with each `*_offsets` starting at 0."""

    fingerprints: Tensor  # sorted, of the real questions that the model was fitted on

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network: Any = network
        self.register_buffer("fingerprints", torch.zeros(1, dtype=torch.int64))

    def forward(self, graphs: dict[str, Tensor], normalisers: Tensor | None = None) -> Tensor:
        """One log-probability for each candidate, record after record.

        Where several candidates spell one name, the tidiest takes its whole probability and the others get none.
        """
        return self.explain(graphs, normalisers)[0]

    @torch.jit.export
    def explain(self, graphs: dict[str, Tensor], normalisers: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """As forward, with each node's score and its share of the query's attention."""
        layout = Layout(graphs)
        scores, node_scores, attention = self.network(graphs, layout, normalisers)
        scores = scores.float().index_select(0, across_batch(graphs["name_entity"], layout.names, layout.names.offsets))
        log_probabilities = layout.names.log_softmax(scores.masked_fill(graphs["name_leads"] == 0, -torch.inf))
        is_candidate = torch.ones_like(scores, dtype=torch.bool).index_fill_(0, layout.subjects, False)
        return log_probabilities.masked_select(is_candidate), node_scores.float(), attention.float()

    @torch.jit.export
    def seen(self, record_fingerprint: Tensor) -> Tensor:
        """Whether the model was fitted on each question."""
        return find(self.fingerprints, record_fingerprint)[1]
