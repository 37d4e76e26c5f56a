"""BiDAF (Seo et al. 2017) over the joined supports, scoring a candidate by its best mention's start and end."""

import torch
from torch import Tensor, nn

from qagn.encoders.static import WordTable
from qagn.models.config import Architecture
from qagn.models.layout import Layout, across_batch, level
from qagn.models.names import padded


class BiAttention(nn.Module):
    """S_ij = w · [c_i; q_j; c_i ∘ q_j], a = softmax_j(S) q and b = softmax_i(max_j S) c give [c; a; c ∘ a; c ∘ b]."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.of_context, self.of_query = nn.Linear(width, 1), nn.Linear(width, 1, bias=False)
        self.of_product = nn.Parameter(torch.full([width], width**-0.5))

    def forward(self, context: Tensor, query: Tensor, context_mask: Tensor, query_mask: Tensor) -> Tensor:
        """[batch, n, width] and [batch, m, width], with masks true for real tokens, to [batch, n, 4 * width]."""
        similarity = (context * self.of_product) @ query.transpose(1, 2)
        similarity = similarity + self.of_context(context) + self.of_query(query).transpose(1, 2)
        similarity = similarity.masked_fill(~query_mask.unsqueeze(1), -1e4)
        attended = similarity.softmax(2) @ query
        summary = similarity.amax(2).masked_fill(~context_mask, -3e4).softmax(1).unsqueeze(1) @ context
        return torch.cat([context, attended, context * attended, context * summary], 2)


class BiLSTM(nn.Module):
    """On padded input, reversing each sequence within its length. Packed input is many times slower on a CPU."""

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(input_width, width // 2, batch_first=True)
        self.backwards = nn.LSTM(input_width, width // 2, batch_first=True)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        places = torch.arange(mask.numel(), device=x.device).view_as(mask)
        reversal = torch.where(mask, 2 * places[:, :1] + mask.sum(1, keepdim=True) - 1 - places, places).flatten()
        backwards = self.backwards(x.flatten(0, 1).index_select(0, reversal).view_as(x))[0]
        return torch.cat(
            [self.forwards(x)[0], backwards.flatten(0, 1).index_select(0, reversal).view(backwards.shape)], 2
        )


class BiDAF(nn.Module):
    mixture: Tensor

    def __init__(self, config: Architecture, words: WordTable) -> None:
        super().__init__()
        width = config.width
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
