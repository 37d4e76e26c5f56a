"""Pos-QAGN (Ersü, Qiu and Zhou), on group sums. Numbers are the paper's equations."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence

from qagn import _core
from qagn.encoders.static import WordTable
from qagn.layers.dense import Matrix, add_product
from qagn.layers.dropout import Dropout
from qagn.layers.groups import Groups
from qagn.layers.layout import Layout, level
from qagn.layers.names import Names, padded, unit
from qagn.layers.rgcn import Links, Relations
from qagn.systems.encoded import is_contextual
from qagn.systems.graph.config import GraphConfig
from qagn.systems.graph.recall import Recall
from qagn.systems.graph.structure import Structure


def positional_embedding(position: Tensor, width: int) -> Tensor:
    """(1) PE[2k] = sin(position / 10000^(2k / width)), and PE[2k + 1] the cosine. [n] to [n, width]."""
    angles = position.unsqueeze(1) * 10000.0 ** (-torch.arange(0, width, 2, device=position.device) / width)
    return torch.stack([angles.sin(), angles.cos()], 2).flatten(1)


class PosQAGN(nn.Module):
    mixture: Tensor

    def __init__(self, config: GraphConfig, words: WordTable, layer: Callable[[], nn.Module]) -> None:
        super().__init__()
        c, width = config, config.width
        self.layers, self.positions, self.width = c.layers, c.positions, width
        self.subject_in_query, self.attention_over_size = c.subject_in_query, c.attention_over_size
        self.lead_length = _core.MOST_LEAD_WORDS

        self.words, self.contextual = words, is_contextual(c.encoder)
        vector_width = c.vector_width if self.contextual else words.width
        self.query_encoder = nn.LSTM(vector_width, c.query_width // 2, batch_first=True, bidirectional=True)
        self.f_e = nn.Linear(vector_width, c.node_width) if self.contextual or not c.structure else None
        self.f_x_node = nn.Linear(c.node_width, width)
        self.f_x_query = nn.Linear(c.query_width, width, bias=False)
        self.rgcn = layer()
        self.gate = nn.Linear(2 * width, width) if c.gated else None
        self.w_a = nn.Linear(c.query_width, width, bias=False) if c.query_attention else None
        self.w_res = Matrix(width, 2 * width, bias=False)
        self.f_o_node = Matrix(2 * width, c.output_widths[0], bias=False)
        self.f_o_query = nn.Linear(c.query_width, c.output_widths[0])
        self.f_o = nn.ModuleList(map(nn.Linear, c.output_widths, [*c.output_widths[1:], 1]))
        self.unmentioned = nn.Parameter(torch.zeros(1))
        self.dropout, self.vector_dropout = Dropout(c.dropout), Dropout(c.vector_dropout)

        sizes = {"vector_width": words.width}
        self.structure = (
            Structure(query_width=c.query_width, node_width=c.node_width, width=width, **sizes) if c.structure else None
        )
        self.name_output = (
            nn.Sequential(nn.Linear(c.node_width + width, c.node_width), nn.ReLU(), nn.Linear(c.node_width, 1))
            if c.structure
            else None
        )
        self.links = nn.Linear(2 * width, width, bias=False) if c.links else None
        self.recall = Recall(width=c.recall_width, dropout=c.vector_dropout, **sizes) if c.recall_width else None
        self.register_buffer("mixture", torch.ones(2))  # the weights of reading and of recall
        self.state_width = 1 + c.node_width * c.structure  # of with_states' states, less the first
        if self.recall is not None:
            self.state_width += self.recall.features.in_features + c.recall_width

    def forward(
        self, graphs: dict[str, Tensor], layout: Layout, normalisers: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Returns each name's score, each node's score, and each node's attention."""
        return self.with_states(graphs, layout, normalisers)[:3]

    def with_states(
        self, graphs: dict[str, Tensor], layout: Layout, normalisers: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor, list[Tensor], Tensor, Tensor]:
        """As forward, with the names' vectors, rarities and states, and each record's relation and mean lead word."""
        relations = Relations(graphs, layout, normalisers)
        vectors, rarities = self._look_up(graphs)
        names = Names(layout.names, graphs["name_length"], vectors[0], rarities[0])
        names.inputs = self.vector_dropout(names.inputs)
        q, relation = self._encode_query(graphs, vectors[1], rarities[1])

        # (6) h0 = f_x([f_e(x), q]). What an entity's mentions share is computed once for them all.
        x, by_name = names.inputs, layout.names.spread(self.f_x_query(q))
        states, gist = [names.inputs, names.rarity], torch.zeros_like(relation)
        if self.structure is not None:
            lead = vectors[2].unflatten(0, [q.shape[0], self.lead_length])
            gist = lead[:, :12].mean(1) * 2
            x = self.dropout(self.structure.of_names(graphs, layout, names, lead, q).relu_())
            by_name = by_name + self.f_x_node(x)
            states.append(x)
        h0 = layout.mentions.spread(by_name.float())  # group sums cancel, so they never run in less
        if self.f_e is not None:
            mentions = self.f_e(graphs["node_vectors"].float() if self.contextual else names.inputs).relu_()
            h0 += self.f_x_node(self.dropout(mentions if self.contextual else layout.mentions.spread(mentions)))
        if self.structure is not None:
            h0 += self.structure.of_nodes(graphs)
            h0 += layout.documents.spread(self.structure.of_supports(graphs, layout.supports, q))
        h0 = self.dropout(h0.relu_())

        h = self._add_positions(h0, graphs, "early")
        h = self._add_positions(self._propagate(h, graphs, relations), graphs, "late")
        h_global, attention = self._attend(h, q, layout.nodes)
        node_scores = self._score_nodes(h, h_global, h0, q, layout.nodes)

        # (8) The maximum over a candidate's mentions.
        scores = torch.where(layout.mentions.sizes > 0, layout.mentions.max(node_scores, 0.0), self.unmentioned)
        if self.name_output is not None:
            scores = scores + self.name_output(torch.cat([x, layout.mentions.mean(h)], 1))[:, 0]
        if self.structure is not None:
            scores = scores + self.structure.direct_scores(graphs)
        scores = scores * layout.names.spread(layout.supports.sizes > 0) * self.mixture[0]
        if self.recall is not None:
            recalled, features, state = self.recall(graphs, layout, names, relation)
            scores = scores + recalled * self.mixture[1]
            states += [features, state]
        return scores, node_scores, attention, states, relation * relation.shape[1] ** 0.5, gist

    def _look_up(self, graphs: dict[str, Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        """The vectors and rarities of the names' words, of the queries', and of the leads' if they are read."""
        hashes = [graphs["word_hashes"], graphs["query_hashes"]]
        if self.structure is not None:
            hashes.append(
                padded(graphs["lead_hashes"], level(graphs, "lead", "lead_hashes"), self.lead_length).flatten(0, 1)
            )
        vectors, rarities = self.words(torch.cat(hashes))
        counts = [part.shape[0] for part in hashes]
        return list(vectors.split(counts)), list(rarities.split(counts))

    def _encode_query(self, graphs: dict[str, Tensor], vectors: Tensor, rarity: Tensor) -> tuple[Tensor, Tensor]:
        """The BiLSTM's last states, [records, query width], and the unit mean of the relation's words."""
        queries, relation_lengths = level(graphs, "query", "query_hashes"), graphs["record_relation_length"]
        in_relation = queries.order - queries.spread(queries.offsets) < queries.spread(relation_lengths)
        lengths = (queries.sizes if self.subject_in_query else relation_lengths).clamp(min=1).cpu()
        words = graphs["query_vectors"].float() if self.contextual else vectors
        words = words if self.subject_in_query else words * in_relation.unsqueeze(1)
        words = padded(self.vector_dropout(words), queries, max(int(queries.sizes.max()), 1))
        _, (states, _) = self.query_encoder(
            pack_padded_sequence(words, lengths, batch_first=True, enforce_sorted=False)
        )
        relation = unit(queries.weighted_sum(vectors, rarity * in_relation))
        return self.dropout(torch.cat([states[0], states[1]], 1)), relation

    def _add_positions(self, h: Tensor, graphs: dict[str, Tensor], stage: str) -> Tensor:
        if self.positions != stage:
            return h
        # Positions repeat, and sines are slow.
        positions = graphs["node_position"]
        count = int(positions.max()) + 1 if positions.shape[0] else 0
        if count >= positions.shape[0]:
            return h + positional_embedding(positions, self.width)
        return h + positional_embedding(torch.arange(count, device=h.device), self.width).index_select(0, positions)

    def _propagate(self, h: Tensor, graphs: dict[str, Tensor], relations: Relations) -> Tensor:
        """(2), with one set of weights for all layers."""
        links: Links | None = None
        if self.links is not None:
            links = Links(graphs, relations)
        for _ in range(self.layers):
            by_support: Tensor | None = None
            if self.links is not None:  # noqa: SIM102 (TorchScript drops only a test that stands alone)
                if links is not None:
                    by_support = self.links(links.neighbour_means(h))
            update = self.rgcn(h, relations, by_support)
            if self.gate is not None:
                h = torch.lerp(h, update.tanh(), self.gate(torch.cat([update, h], 1)).float().sigmoid())
            else:
                h = update.relu_()
            h = self.dropout(h)
        return h

    def _attend(self, h: Tensor, q: Tensor, nodes: Groups) -> tuple[Tensor, Tensor]:
        """(3) to (5): a = softmax(qᵀ W_a h) over a graph's nodes, and h_global = Σ a_i h_i."""
        if self.w_a is None:
            return h.new_zeros([q.shape[0], h.shape[1]]), h.new_zeros([h.shape[0]])
        attention = nodes.log_softmax((nodes.spread(self.w_a(q)) * h).sum(1)).exp()
        h_global = nodes.weighted_sum(h, attention)
        return h_global / nodes.sizes.clamp(min=1).unsqueeze(1) if self.attention_over_size else h_global, attention

    def _score_nodes(self, h: Tensor, h_global: Tensor, h0: Tensor, q: Tensor, nodes: Groups) -> Tensor:
        """(7) and (8): f_o([q, [h, h_global] + W_res h0]).

        f_o starts with a linear map, so that is applied to each part alone, and once to what a graph's nodes share.
        """
        weight = self.f_o_node.weight
        shared = self.f_o_query(q) + F.linear(h_global, weight[:, self.width :])
        out = add_product(nodes.spread(shared), h, weight[:, : self.width])
        out = add_product(out, h0, weight @ self.w_res.weight)
        for layer in self.f_o:
            out = layer(self.dropout(out.relu_()))
        return out[:, 0]
