"""Answer statistics: how often a candidate won when it was offered, and how often facts have it as their object."""

import torch
from torch import Tensor, nn

from qagn import _core
from qagn.layers.lookup import Directory

WINS, OFFERS, FACTS = range(3)
FEATURES = 5 * _core.NAME_KEYS


class AnswerStatistics(nn.Module):
    """Counts by the builder's four keys: the name, and the relation with the name, its first word and its last."""

    keys: Tensor  # [keys], sorted
    counts: Tensor  # [keys, 3]: wins, offers and facts
    counted: Tensor  # `record_question` of the questions in the counts, so that none is counted twice
    counted_facts: Tensor  # and hashes of the facts

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("keys", torch.zeros(1, dtype=torch.int64))
        self.register_buffer("counts", torch.zeros(1, 3, dtype=torch.int16))
        self.register_buffer("counted", torch.zeros(0, dtype=torch.int64))
        self.register_buffer("counted_facts", torch.zeros(0, dtype=torch.int64))
        self.index_keys()
        self.register_load_state_dict_post_hook(AnswerStatistics.index_keys)

    def index_keys(self, *_: object) -> None:
        """To be called whenever the keys change."""
        self.directory = Directory(self.keys)

    def look_up(self, keys: Tensor, own_counts: Tensor | None) -> Tensor:
        """keys: [names, 4]. own_counts: what a training question itself added. Returns [names, 4, 3]."""
        rows, known = self.directory(self.keys, keys.flatten())
        counts = self.counts.index_select(0, rows).float().mul_(known.unsqueeze(1)).unflatten(0, keys.shape)
        return counts if own_counts is None else (counts - own_counts).clamp(min=0)

    def forward(self, keys: Tensor, own_counts: Tensor | None) -> Tensor:
        """As look_up, as [names, FEATURES]."""
        wins, offers, facts = self.look_up(keys, own_counts).unbind(2)
        rate = (wins + 0.2) / (0.1 * offers + 0.2)  # 1 at the usual tenth
        return torch.cat([wins + 1, offers + 1, rate, facts + 1, facts.clamp(max=1) * 4 + 1], 1).log_().mul_(0.5)
