"""Finding the rows of keys in a sorted table."""

import torch
from torch import Tensor, nn


def find(sorted_keys: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
    """Each key's row in `sorted_keys`, which must not be empty, and whether the key is really there."""
    return _checked(sorted_keys, keys, torch.searchsorted(sorted_keys, keys.contiguous()))


def _checked(sorted_keys: Tensor, keys: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
    rows = rows.clamp_(max=sorted_keys.shape[0] - 1)
    return rows, sorted_keys.take(rows) == keys


class Directory(nn.Module):
    """Does what `find` does in a large table of hashes, in half the time: a key's top bits say where to search."""

    starts: Tensor

    def __init__(self, sorted_keys: Tensor) -> None:
        super().__init__()
        bits = max(len(sorted_keys).bit_length() - 1, 1)
        self.shift, self.middle = 64 - bits, 1 << (bits - 1)
        sizes = torch.bincount(self._buckets(sorted_keys), minlength=1 << bits)
        self.reach = int(sizes.max())
        starts = (sizes.cumsum(0) - sizes).clamp(max=len(sorted_keys) - self.reach)
        self.register_buffer("starts", starts.int(), persistent=False)

    def forward(self, sorted_keys: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
        """`sorted_keys` are those that it was made from."""
        starts = self.starts.index_select(0, self._buckets(keys))
        nearby = sorted_keys.unfold(0, self.reach, 1).index_select(0, starts)
        places = torch.searchsorted(nearby, keys.contiguous().unsqueeze(1))[:, 0]
        return _checked(sorted_keys, keys, places.add_(starts))

    def _buckets(self, keys: Tensor) -> Tensor:
        return (keys >> self.shift).add_(self.middle)
