"""Sums, maxima and softmax over groups of rows."""

from typing import Any

import torch
from torch import Tensor


class Groups:
    """Row i belongs to group ids[i]. Sums add in a fixed order on every device, so reruns agree to the bit."""

    def __init__(self, ids: Tensor, offsets: Tensor, sizes: Tensor, order: Tensor | None) -> None:
        self.ids = ids
        self.offsets = offsets  # [groups + 1], into order
        self.sizes = sizes
        self._order = order

    @property
    def order(self) -> Tensor:
        """The rows, sorted by group. Sorting is slow, and only sums need it."""
        order = self._order
        if order is None:
            order = self.ids.int().argsort(stable=True)
            self._order = order
        return order

    def sum(self, rows: Tensor) -> Tensor:
        """[rows, width] to [groups, width]."""
        if not torch.jit.is_scripting() and rows.requires_grad:
            return _Sum.apply(rows, self)
        return self.weighted_sum(rows, None)

    def weighted_sum(self, rows: Tensor, weights: Tensor | None) -> Tensor:
        """weights: [rows], in sorted order."""
        return self.sum_of(rows, self.order, weights)

    def sum_of(self, table: Tensor, entries: Tensor, weights: Tensor | None) -> Tensor:
        """As weighted_sum(table[entries], weights), with no copy of those rows. entries: [rows], in sorted order."""
        return torch.embedding_bag(table, entries, self.offsets, False, 0, False, weights, True)[0]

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


def offsets_of(sizes: Tensor) -> Tensor:
    return torch.constant_pad_nd(sizes.cumsum(0), [1, 0])


def _runs(offsets: Tensor, sizes: Tensor, rows: int) -> Groups:
    ids = torch.repeat_interleave(sizes, output_size=rows)
    return Groups(ids, offsets, sizes, torch.arange(rows, device=sizes.device))


def runs(offsets: Tensor, rows: int) -> Groups:
    """Groups of consecutive rows."""
    return _runs(offsets, offsets.diff(), rows)


def runs_of(lengths: Tensor, rows: int) -> Groups:
    return _runs(offsets_of(lengths), lengths.long(), rows)


def grouped(ids: Tensor, groups: int, consecutive: bool = False) -> Groups:
    """Groups of rows in any order. `consecutive` says that the ids are sorted."""
    sizes = ids.new_zeros([groups]).scatter_(0, ids, 1, reduce="add")
    return Groups(ids, offsets_of(sizes), sizes, torch.arange(ids.shape[0], device=ids.device) if consecutive else None)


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
