"""BiDAF (Seo et al. 2017) over the joined supports, scoring a candidate by its best mention's start and end."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qagn import _core
from qagn.encoders.static import WordTable
from qagn.graph.batch import Batch
from qagn.graph.columns import Array, offsets_of
from qagn.layers.attention import BiAttention, BiLSTM
from qagn.layers.layout import Layout, across_batch, level, rows_of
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
        starts, ends = self._token_scores(graphs).unbind(1)
        support = across_batch(graphs["node_document"], layout.nodes, graphs["support_offsets"])
        before = (graphs["support_length"].cumsum(0) - graphs["support_length"]).index_select(0, support)
        first = before + graphs["node_position"]
        node_scores = starts.index_select(0, first) + ends.index_select(0, first + (graphs["node_length"] - 1))
        best = layout.mentions.max(node_scores.masked_fill(graphs["node_exact"] == 0, -torch.inf), 0.0)
        scores = torch.where(layout.mentions.sizes > 0, best, self.unmentioned) * self.mixture
        return scores, node_scores, torch.zeros_like(node_scores)

    def _token_scores(self, graphs: dict[str, Tensor]) -> Tensor:
        """[tokens, 2], as a start and as an end. Records go by length, so that none is padded to twice its own."""
        words = level(graphs, "query", "query_hashes")
        longest = max(int(words.sizes.max()), 1)
        query_mask = torch.arange(longest, device=words.ids.device) < words.sizes.unsqueeze(1)
        query = self.encode(padded(self._embedded(graphs["query_hashes"]), words, longest), query_mask)

        tokens, sizes = self._embedded(graphs["token_hashes"]), graphs["token_offsets"].diff()
        scores, longest = tokens.new_zeros([tokens.shape[0], 2], dtype=torch.float32), int(sizes.max())
        while longest > 0:
            records = ((sizes <= longest) & (2 * sizes > longest)).nonzero()[:, 0]
            rows, mask = rows_of(graphs, "token", records)
            context = self.encode(F.embedding(rows, tokens), mask)
            attended = self.attend(context, query[records], mask, query_mask[records])
            modelled = self.model(attended, mask)
            starts = self.start(torch.cat([attended, modelled], 2))
            ends = self.end(torch.cat([attended, self.model_end(modelled, mask)], 2))
            scores[rows[mask]] = torch.cat([starts, ends], 2)[mask].float()
            longest = int((sizes * (2 * sizes <= longest)).max())
        return scores

    def _embedded(self, hashes: Tensor) -> Tensor:
        embedded: Tensor = self.embed(self.words(hashes)[0]).tanh()
        return embedded
