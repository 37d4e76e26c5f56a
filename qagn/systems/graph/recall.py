"""Scores candidates with no support read: from answer statistics, word vectors, and the other candidates."""

import torch
from torch import Tensor, nn

from qagn import _core
from qagn.layers import statistics
from qagn.layers.dropout import Dropout
from qagn.layers.layout import Layout
from qagn.layers.names import Names, unit


class Recall(nn.Module):
    def __init__(self, *, vector_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.statistics = statistics.AnswerStatistics()
        self.features = nn.Linear(statistics.FEATURES + len(_core.FEATURES["name_features"]) + 5, width)
        self.name = nn.Linear(vector_width, width, bias=False)
        self.relation = nn.Linear(vector_width, 2 * width, bias=False)
        self.constructed = nn.Parameter(torch.zeros(width))
        self.hidden = nn.Linear(width, width)
        self.rivals = nn.Linear(width, width, bias=False)
        self.output = nn.Linear(width, 1, bias=False)
        self.dropout = Dropout(dropout)

    def forward(
        self, graphs: dict[str, Tensor], layout: Layout, names: Names, relation: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """relation: [records, vector width], of unit length. Returns each name's score, features and last state."""
        counts = self.statistics(graphs["name_keys"], graphs.get("name_own_counts"))
        # Rare candidates come from supports near the subject, so their centre says where or what it is.
        rare = names.rarity.pow(4) * layout.offered
        centres = [layout.names.weighted_sum(names.vectors, weight[:, 0]) for weight in [layout.offered, rare]]
        anchors = [names.vectors.index_select(0, layout.subjects), relation, unit(centres[0]), unit(centres[1])]
        similarities = names.products_with(torch.stack(anchors, 1)) * 4
        features = torch.cat([counts, graphs["name_features"] / 255, names.rarity, similarities], 1)

        shift, wanted = layout.names.spread(self.relation(self.dropout(relation) * relation.shape[1] ** 0.5)).chunk(
            2, 1
        )
        name = self.name(names.inputs)
        h = self.features(features).add_(shift).addcmul_(name, wanted)
        constructed = graphs.get("record_constructed")
        if constructed is not None:  # lets training explain constructed questions' habits without adopting them
            h = h + layout.names.spread(constructed).unsqueeze(1) * self.constructed
        h = h.relu_()
        h = h + self.hidden(h).add_(layout.names.spread(self.rivals(layout.candidate_mean(h)))).relu_()
        return self.output(h)[:, 0], features, h
