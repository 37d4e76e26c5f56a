"""The rule baselines of Welbl et al. (2018)."""

import torch
from torch import Tensor, nn

from qagn.layers.layout import Layout
from qagn.layers.statistics import AnswerStatistics


class Rule(nn.Module):
    """`random`, `max-mention` or `majority`. Ties go by a hash of the question and the name, and so are repeatable.

    Training fits only how sharp the probabilities are, which changes no ranking.
    """

    mixture: Tensor

    def __init__(self, rule: str) -> None:
        super().__init__()
        self.counts_mentions = rule == "max-mention"
        self.statistics = AnswerStatistics() if rule == "majority" else None
        self.log_sharpness = nn.Parameter(torch.zeros(1))
        self.register_buffer("mixture", torch.ones(1))

    def forward(
        self, graphs: dict[str, Tensor], layout: Layout, normalisers: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        salt = layout.names.spread(graphs["record_fingerprint"])
        counts = ((graphs["name_keys"][:, 0] ^ salt) & 0xFFFF) / 6_553_600  # the tie-breaker, below 0.01
        exact = graphs["node_exact"].float()
        if self.counts_mentions:
            counts = counts + layout.mentions.sum(exact.unsqueeze(1))[:, 0]
        if self.statistics is not None:  # with this relation: questions won, and facts
            known = self.statistics.look_up(graphs["name_keys"], graphs.get("name_own_counts"))[:, 1]
            counts = counts + known[:, 0] + known[:, 2]
        return counts.log1p() * self.log_sharpness.clamp(min=-3).exp() * self.mixture, exact, torch.zeros_like(exact)
