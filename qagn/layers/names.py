"""Static vectors of a batch's names, relations and leads."""

import torch
import torch.nn.functional as F
from torch import Tensor

from qagn.layers.groups import Groups, runs_of
from qagn.layers.layout import Layout


def unit(vectors: Tensor) -> Tensor:
    return vectors * (vectors.square().sum(1, keepdim=True) + 1e-6).rsqrt()


class Names:
    """Each name's unit vector and the mean rarity of its words. Rare words weigh more in the vector."""

    def __init__(self, lengths: Tensor, vectors: Tensor, rarity: Tensor) -> None:
        words = runs_of(lengths, vectors.shape[0])
        self.vectors = unit(words.weighted_sum(vectors, rarity))
        self.inputs = self.vectors * vectors.shape[1] ** 0.5  # of unit variance, for linear maps
        self.rarity = words.mean(rarity.unsqueeze(1))


def padded(rows: Tensor, records: Groups, length: int) -> Tensor:
    """[rows, width] to [records, length, width], filled out with zeros. No record has more than `length` rows."""
    slots = records.ids * length + records.order - records.spread(records.offsets)
    flat = rows.new_zeros([(records.offsets.shape[0] - 1) * length, rows.shape[1]])
    return flat.index_copy_(0, slots, rows).unflatten(0, [records.offsets.shape[0] - 1, length])


def products_with(vectors: Tensor, layout: Layout, others: Tensor) -> Tensor:
    """Each name's dot products with its own record's `others`: [names, width], [records, k, width] to [names, k].

    Names go in tiles of one record's, so that a record with many candidates pads no other.
    """
    tile = 24
    tiles = (layout.names.sizes + tile - 1) // tile
    owners = torch.repeat_interleave(tiles)
    starts = F.pad(tiles.cumsum(0), [1, 0]) * tile
    slots = layout.names.order + layout.names.spread(starts - layout.names.offsets)
    tiled = vectors.new_zeros([owners.shape[0] * tile, vectors.shape[1]]).index_copy_(0, slots, vectors)
    products = torch.bmm(tiled.unflatten(0, [owners.shape[0], tile]), others.index_select(0, owners).transpose(1, 2))
    return products.flatten(0, 1).index_select(0, slots)
