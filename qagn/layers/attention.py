"""The recurrent and attention layers of BiDAF (Seo et al. 2017)."""

import torch
from torch import Tensor, nn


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
