"""What the builder's structure features add to Pos-QAGN's inputs."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qagn import _core
from qagn.layers.dense import Matrix, add_product
from qagn.layers.groups import Groups
from qagn.layers.layout import Layout
from qagn.layers.names import Names

CONTEXT_BUCKETS = 2048


class Structure(nn.Module):
    def __init__(self, *, vector_width: int, query_width: int, node_width: int, width: int) -> None:
        super().__init__()
        self.lead_length = _core.MOST_LEAD_WORDS
        self.lead_words = Matrix(vector_width, width, bias=False)
        self.lead_places = nn.Parameter(torch.zeros(self.lead_length, width))
        self.lead_query = nn.Linear(query_width, width)
        self.lead_name = nn.Linear(vector_width, width, bias=False)
        self.names = nn.Linear(
            len(_core.FEATURES["name_evidence"]) + len(_core.FEATURES["name_features"]) + 6 + width, node_width
        )
        self.name_query = nn.Linear(query_width, node_width, bias=False)
        self.direct = nn.Linear(
            len(_core.FEATURES["name_evidence"]) + len(_core.FEATURES["name_features"]), 1, bias=False
        )
        nn.init.zeros_(self.direct.weight)
        self.nodes = Matrix(len(_core.FEATURES["node_features"]), width, bias=False)
        self.supports = nn.Linear(len(_core.FEATURES["support_features"]), width)
        self.support_query = nn.Linear(query_width, width, bias=False)
        self.support_output = nn.Linear(width, width, bias=False)
        self.contexts = nn.Parameter(torch.zeros(2, CONTEXT_BUCKETS, width))

    def of_names(self, graphs: dict[str, Tensor], layout: Layout, names: Names, lead: Tensor, q: Tensor) -> Tensor:
        """lead: [records, lead length, vector width], the words that open the subject's own support."""
        scale = names.vectors.shape[1] ** 0.5
        similarities = names.products_with(lead) * (3 / scale)
        best = [similarities[:, :8].amax(1, True), similarities[:, 3:].amax(1, True)]
        best.append(torch.maximum(best[0], best[1]))
        means = [similarities.mean(1, True) * 3, similarities.relu().square().mean(1, True) * 3]

        # What the lead says that bears on this relation: "Belgian" for a country, "bass guitar" for an occupation.
        # The words' map is linear, so it is applied to the query and to their sum, and not to each of them.
        query = self.lead_query(q).unsqueeze(1)
        scores = torch.bmm(query @ self.lead_words.weight, lead.transpose(1, 2)) + query @ self.lead_places.t()
        gist = F.linear(torch.bmm(scores.softmax(2), lead)[:, 0], self.lead_words.weight)
        fit = self.lead_name(names.inputs) * layout.names.spread(gist)

        features = [graphs["name_evidence"] / 128, graphs["name_features"] / 128, names.rarity, fit]
        return self.names(torch.cat(features + best + means, 1)) + layout.names.spread(self.name_query(q))

    def direct_scores(self, graphs: dict[str, Tensor]) -> Tensor:
        """A linear term, which a few hundred questions from a new source are enough to refit."""
        return self.direct(torch.cat([graphs["name_evidence"], graphs["name_features"]], 1) / 32)[:, 0]

    def of_supports(self, graphs: dict[str, Tensor], supports: Groups, q: Tensor) -> Tensor:
        h = self.supports(graphs["support_features"] / 128) + supports.spread(self.support_query(q))
        return self.support_output((h + self._context(graphs["support_context"], 0)).relu())

    def of_nodes(self, graphs: dict[str, Tensor]) -> Tensor:
        return add_product(
            self._context(graphs["node_context"], 1), graphs["node_features"].float(), self.nodes.weight / 128
        )

    def _context(self, hashes: Tensor, table: int) -> Tensor:
        """A learned vector for each nearby word, by the hashing trick."""
        return F.embedding_bag(hashes & (self.contexts.shape[1] - 1), self.contexts[table], mode="sum")
