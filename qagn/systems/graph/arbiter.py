"""Weighs what the text states against the graph's opinion.

    P(c) ∝ odds(c is stated) · trust(c) + (1 - doubt) · P_graph(c) + doubt / candidates

The first term has no bound and the others sum to 1, so a plain statement outweighs any statistic.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qagn import _core
from qagn.layers.groups import Groups
from qagn.layers.layout import Layout

_SHAPE_FEATURES = 7


def _head(inputs: int, width: int, bias: float) -> nn.Sequential:
    """It starts as a constant, so that a trained graph model loses nothing by gaining an arbiter."""
    last = nn.Linear(width, 1)
    nn.init.zeros_(last.weight)
    nn.init.constant_(last.bias, bias)
    return nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), last)


def _most_trust(odds: Tensor, names: Groups, wariness: float) -> Tensor:
    """On invented pages even a doubted reading is mostly right, but on others it mustn't outweigh the graph.

    So a doubted chain gains no trust, and a doubted mention loses some, unless it vies with another about the subject.
    """
    is_direct = odds[:, 1] >= odds[:, 0]
    vying = names.spread(names.sum((odds[:, 1:] > -12).float()))[:, 0] > 1
    return (4 * odds[:, 0].clamp(min=0) - wariness * is_direct).masked_fill(is_direct & vying, torch.inf)


class Completion(nn.Module):
    """A term for candidates that come from a list of known objects, and not, as WikiHop's do, from the supports."""

    def __init__(self, *, state_width: int, vector_width: int, width: int) -> None:
        super().__init__()
        self.features = nn.Linear(state_width + len(_core.FEATURES["name_evidence"]) + 3, width)
        self.name = nn.Linear(vector_width, width, bias=False)
        self.context = nn.Linear(2 * vector_width, 2 * width)
        self.lead = nn.Linear(vector_width, width, bias=False)
        self.output = _head(width, width, 0.0)

    def forward(self, features: Tensor, names: Tensor, relation: Tensor, lead: Tensor, owners: Tensor) -> Tensor:
        """features and names: a row for each name. relation and lead: one for each record. owners: names' records."""
        shift, wanted = self.context(torch.cat([relation, lead], 1)).index_select(0, owners).chunk(2, 1)
        fit = self.name(names) * (wanted + self.lead(lead).index_select(0, owners))
        return self.output((self.features(features) + shift + fit).relu())[:, 0]


class Arbiter(nn.Module):
    def __init__(self, *, state_width: int, vector_width: int, width: int, wariness: float) -> None:
        super().__init__()
        self.wariness = float(wariness)
        self.unmentioned = list(_core.FEATURES["name_evidence"]).index("unmentioned")
        self.length = list(_core.FEATURES["support_features"]).index("length")
        # Among many candidates from the supports, as in WikiHop, one that is stated is often true and yet not the one
        # wanted. Constructed questions teach too little of that, so this much more is taken from its log-odds.
        self.caution = 1.5
        self.completion = Completion(state_width=state_width, vector_width=vector_width, width=width)
        self.relation = nn.Linear(vector_width, 8, bias=False)
        self.doubt = _head(_SHAPE_FEATURES + 3, 16, -4.0)
        self.trust = _head(_SHAPE_FEATURES + 8 + 4, 32, 0.0)

    def forward(
        self,
        graphs: dict[str, Tensor],
        layout: Layout,
        scores: Tensor,
        stated: Tensor,
        states: list[Tensor],
        relation: Tensor,
        lead: Tensor,
    ) -> Tensor:
        """A score for each name.

        scores: the graph's. stated: [names, 2], the reader's log-odds by any path, and by a single window.
        states: the graph's for each name, with its vector first. relation and lead: [records, vector width].
        """
        names = layout.names
        offered = layout.candidates.mask & (layout.candidates.entities == names.order)
        choices = layout.choices
        unmentioned = layout.candidate_mean(graphs["name_evidence"][:, self.unmentioned].unsqueeze(1) / 255)
        odds = stated.clamp(-12, 12)
        strongest = names.max(odds[:, 0], -12.0).unsqueeze(1)
        shape = self._shape(graphs, layout, choices, unmentioned)

        # Nearly all of WikiHop's candidates are mentioned, and there the term would be work for nothing.
        listed = names.spread((unmentioned[:, 0] * 20 - 2).clamp(0, 1) * (layout.supports.sizes > 0))
        rows = (offered & (listed > 0)).nonzero()[:, 0]
        guess = names.log_softmax(scores.masked_fill(~offered, -1e4))
        if rows.shape[0] > 0 or self.training:
            columns = [graphs["name_evidence"].index_select(0, rows) / 128, odds.index_select(0, rows) / 4]
            columns.append(guess.index_select(0, rows).unsqueeze(1) / 4)
            columns += [state.index_select(0, rows).float() for state in states[1:]]
            owners = names.ids.index_select(0, rows)
            term = self.completion(torch.cat(columns, 1), states[0].index_select(0, rows), relation, lead, owners)
            scores = scores.index_add(0, rows, term.float() * listed.index_select(0, rows))
            guess = names.log_softmax(scores.masked_fill(~offered, -1e4))

        rarity = layout.candidate_mean(states[1])
        doubt = self.doubt(
            torch.cat([shape, strongest / 4, rarity * 4 - 2, states[1].index_select(0, layout.subjects)], 1)
        )
        shares = names.spread(torch.cat([F.logsigmoid(-doubt.float()), F.logsigmoid(doubt.float()) - choices.log()], 1))
        doubted = torch.logaddexp(guess + shares[:, 0], shares[:, 1])

        rows = (offered & (stated[:, 0] > -12)).nonzero()[:, 0]
        own = torch.cat([odds, names.spread(strongest), guess.detach().clamp(min=-8).unsqueeze(1)], 1) / 4
        context = torch.cat([shape, self.relation(relation).float()], 1).index_select(
            0, names.ids.index_select(0, rows)
        )
        trust = self.trust(torch.cat([own.index_select(0, rows), context], 1))[:, 0].float()
        if not self.training:
            crowded = names.spread(((choices[:, 0] - 4) / 3).clamp(0, 1)) * (1 - listed)
            trust = trust - self.caution * crowded.index_select(0, rows)
            if self.wariness > 0:
                trust = torch.minimum(trust, _most_trust(odds, names, self.wariness).index_select(0, rows))
        read = odds[:, 0].index_select(0, rows) + trust
        return doubted.index_copy(0, rows, torch.logaddexp(doubted.index_select(0, rows), read))

    def _shape(self, graphs: dict[str, Tensor], layout: Layout, choices: Tensor, unmentioned: Tensor) -> Tensor:
        """[records, features]: how large each is. Among many candidates and supports, more than one is often true."""
        supports = layout.supports
        sizes = torch.stack([supports.sizes, layout.nodes.sizes, graphs["path_offsets"].diff()], 1)
        length = supports.mean(graphs["support_features"][:, self.length].unsqueeze(1) / 64)
        has_home = (graphs["record_home"] >= 0).float().unsqueeze(1)
        return torch.cat([sizes.float().log1p() - 1.5, choices.log() - 1.5, unmentioned * 2, length - 1, has_home], 1)
