"""Dropout that draws a random byte for each entry. nn.Dropout draws a number, and took a fifth of a CPU's step."""

import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    def __init__(self, rate: float) -> None:
        super().__init__()
        self.dropped = min(round(256 * rate), 255)  # of every 256

    def forward(self, x: Tensor) -> Tensor:
        if not torch.jit.is_scripting():  # noqa: SIM102 (TorchScript drops only a test that stands alone)
            if self.training and self.dropped:
                words = x.new_empty(-(-x.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
                kept = words.view(torch.uint8)[: x.numel()].view(x.shape) >= self.dropped
                return x * kept.view(torch.uint8).to(x.dtype).mul_(256 / (256 - self.dropped))
        return x
