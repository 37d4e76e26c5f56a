"""Sums, maxima and softmax over groups of rows, and looking rows up by key."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


class Groups:
    """Row i belongs to group ids[i]. Sums add in a fixed order on every device, so reruns agree to the bit."""

    def __init__(self, ids: Tensor, order: Tensor, offsets: Tensor, sizes: Tensor) -> None:
        self.ids = ids
        self.order = order  # the rows, sorted by group
        self.offsets = offsets  # [groups + 1], into order
        self.sizes = sizes

    def sum(self, rows: Tensor) -> Tensor:
        """[rows, width] to [groups, width]."""
        if not torch.jit.is_scripting() and rows.requires_grad:
            return _Sum.apply(rows, self)
        return self.weighted_sum(rows, None)

    def weighted_sum(self, rows: Tensor, weights: Tensor | None) -> Tensor:
        """weights: [rows], in sorted order."""
        return torch.embedding_bag(rows, self.order, self.offsets, False, 0, False, weights, True)[0]

    def mean(self, rows: Tensor) -> Tensor:
        return self.sum(rows) / self.sizes.clamp(min=1).unsqueeze(1)

    def spread(self, groups: Tensor) -> Tensor:
        """[groups, ...] to [rows, ...]: each row gets its group's value."""
        if not torch.jit.is_scripting() and groups.requires_grad and groups.dim() == 2:
            return _Spread.apply(groups, self)
        return groups.index_select(0, self.ids)

    def max(self, values: Tensor, empty: float) -> Tensor:
        """[rows] to [groups]."""
        start = values.new_full([self.offsets.shape[0] - 1], empty)
        return start.scatter_reduce(0, self.ids, values, "amax", include_self=False)

    def logsumexp(self, values: Tensor) -> Tensor:
        """[rows] to [groups]."""
        peak = self.max(values.detach(), 0.0).clamp_(min=-1e30)
        return peak + self.sum((values - self.spread(peak)).exp().unsqueeze(1))[:, 0].clamp(min=1e-30).log()

    def log_softmax(self, values: Tensor) -> Tensor:
        return values - self.spread(self.logsumexp(values))


def find(sorted_keys: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
    """Each key's row in `sorted_keys`, which must not be empty, and whether the key is really there."""
    rows = torch.searchsorted(sorted_keys, keys.contiguous()).clamp_(max=sorted_keys.shape[0] - 1)
    return rows, sorted_keys.take(rows) == keys


def _runs(offsets: Tensor, sizes: Tensor, rows: int) -> Groups:
    return Groups(
        torch.repeat_interleave(sizes, output_size=rows), torch.arange(rows, device=sizes.device), offsets, sizes
    )


def runs(offsets: Tensor, rows: int) -> Groups:
    """Groups of consecutive rows."""
    return _runs(offsets, offsets.diff(), rows)


def runs_of(lengths: Tensor, rows: int) -> Groups:
    return _runs(F.pad(lengths.cumsum(0), [1, 0]), lengths.long(), rows)


def grouped(ids: Tensor, groups: int) -> Groups:
    """Groups of rows in any order."""
    sizes = ids.new_zeros([groups]).scatter_(0, ids, 1, reduce="add")
    return Groups(ids, ids.int().argsort(stable=True), F.pad(sizes.cumsum(0), [1, 0]), sizes)


# Summing and spreading are each other's gradient. Autograd's own, by scattering, take several times as long.
class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, groups: Groups) -> Tensor:
        context.groups = groups
        return groups.sum(rows.detach())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.groups.spread(gradient), None


class _Spread(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: Tensor, groups: Groups) -> Tensor:
        context.groups = groups
        return groups.spread(values.detach())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.groups.sum(gradient.contiguous()), None
