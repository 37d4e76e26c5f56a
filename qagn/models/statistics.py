"""Answer statistics: how often a candidate won when it was offered."""

import torch
from torch import Tensor, nn

from qagn import _core
from qagn.encoders.static import find

POOLS = 2  # real questions, and constructed ones, whose answers follow other habits
FEATURES = 3 * POOLS * _core.NAME_KEYS


class AnswerStatistics(nn.Module):
    """Counts by the builder's four keys: the name, and the relation with the name, its first word and its last."""

    keys: Tensor  # [keys], sorted
    counts: Tensor  # [keys, pools, 2]: questions won, and questions offered

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("keys", torch.zeros(1, dtype=torch.int64))
        self.register_buffer("counts", torch.zeros(1, 2, 2, dtype=torch.int16))

    def forward(self, keys: Tensor, own_counts: Tensor | None) -> Tensor:
        """keys: [names, 4]. own_counts: [names, 4, pools, 2], what a training question itself added.

        Returns [names, FEATURES].
        """
        rows, known = find(self.keys, keys.flatten())
        counts = self.counts.flatten(1).index_select(0, rows).float().mul_(known.unsqueeze(1))
        if own_counts is not None:
            counts = (counts - own_counts.flatten(0, 1).flatten(1)).clamp(min=0)
        wins, offers = counts[:, 0::2], counts[:, 1::2]
        features = torch.cat([wins + 1, offers + 1, (wins + 0.2) / (0.1 * offers + 0.2)], 1).log_().mul_(0.5)
        return features.unflatten(0, keys.shape).flatten(1)
