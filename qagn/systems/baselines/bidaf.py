"""BiDAF (Seo et al. 2017) over the joined supports, scoring a candidate by its best mention's start and end."""

import numpy as np
import torch
from torch import Tensor, nn

from qagn import _core
from qagn.encoders.static import WordTable
from qagn.graph.batch import Batch
from qagn.graph.columns import Array, offsets_of
from qagn.layers.attention import BiAttention, BiLSTM
from qagn.layers.layout import Layout, across_batch, level
from qagn.layers.names import padded


class SupportTokens:
    """Every token's hashes."""

    name = "tokens"

    def columns(self, batch: Batch) -> dict[str, Array]:
        graphs = batch.columns
        tokens = _core.tokens([support for record in batch.records for support in record.supports])
        hashes, spans, lengths = tokens.hashes, tokens.spans, tokens.counts
        starts = offsets_of(lengths)
        # A support's number above a character's makes one sorted key, in which to find where each mention stops.
        keys = (np.repeat(np.arange(len(lengths)), lengths) << 32) + spans[:, 0]
        support = graphs["node_document"] + np.repeat(graphs["support_offsets"][:-1], graphs.sizes("node"))
        stops = np.searchsorted(keys, (support << 32) + graphs["node_end"]) - starts[support]
        columns = {
            "token_hashes": hashes,
            "token_offsets": starts[graphs["support_offsets"]],
            "support_length": lengths,
        }
        return columns | {"node_length": stops - graphs["node_position"]}


class BiDAF(nn.Module):
    mixture: Tensor

    def __init__(self, width: int, words: WordTable) -> None:
        super().__init__()
        self.words, self.embed = words, nn.Linear(words.width, width)
        self.encode, self.attend = BiLSTM(width, width), BiAttention(width)
        self.model, self.model_end = BiLSTM(4 * width, width), BiLSTM(width, width)
        self.start, self.end = nn.Linear(5 * width, 1), nn.Linear(5 * width, 1)
        self.unmentioned = nn.Parameter(torch.zeros(1))
        self.register_buffer("mixture", torch.ones(1))

    def forward(
        self, graphs: dict[str, Tensor], layout: Layout, normalisers: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        context, context_mask = self._read(graphs, "token")
        query, query_mask = self._read(graphs, "query")
        attended = self.attend(context, query, context_mask, query_mask)
        modelled = self.model(attended, context_mask)
        starts = self.start(torch.cat([attended, modelled], 2)).flatten()
        ends = self.end(torch.cat([attended, self.model_end(modelled, context_mask)], 2)).flatten()

        support = across_batch(graphs["node_document"], layout.nodes, graphs["support_offsets"])
        before = (graphs["support_length"].cumsum(0) - graphs["support_length"]).index_select(0, support)
        first = before - layout.nodes.spread(graphs["token_offsets"]) + graphs["node_position"]
        first = first + layout.nodes.ids * context.shape[1]
        last = first + (graphs["node_length"] - 1)
        node_scores = (starts.index_select(0, first) + ends.index_select(0, last)).float()
        best = layout.mentions.max(node_scores.masked_fill(graphs["node_exact"] == 0, -torch.inf), 0.0)
        scores = torch.where(layout.mentions.sizes > 0, best, self.unmentioned) * self.mixture
        return scores, node_scores, torch.zeros_like(node_scores)

    def _read(self, graphs: dict[str, Tensor], name: str) -> tuple[Tensor, Tensor]:
        records = level(graphs, name, name + "_hashes")
        length = max(int(records.sizes.max()), 1)
        mask = torch.arange(length, device=records.ids.device) < records.sizes.unsqueeze(1)
        embedded = self.embed(self.words(graphs[name + "_hashes"])[0]).tanh()
        return self.encode(padded(embedded, records, length), mask), mask
