"""Static vectors of a batch's names, relations and leads."""

import torch
from torch import Tensor

from qagn.layers.groups import Groups, offsets_of, runs_of


def unit(vectors: Tensor) -> Tensor:
    return vectors * (torch.linalg.vector_norm(vectors, 2, -1, True).square() + 1e-6).rsqrt()


class Names:
    """Each name's unit vector and the mean rarity of its words. Rare words weigh more in the vector."""

    def __init__(self, records: Groups, lengths: Tensor, vectors: Tensor, rarity: Tensor) -> None:
        """records: the names by record. lengths: [names], in words. vectors and rarity: of the words."""
        words = runs_of(lengths, vectors.shape[0])
        self.vectors = unit(words.weighted_sum(vectors, rarity))
        self.inputs = self.vectors * vectors.shape[1] ** 0.5  # of unit variance, for linear maps
        self.rarity = words.mean(rarity.unsqueeze(1))

        # For products, names go in tiles of one record's, so that a record with many candidates pads no other.
        tile = 16
        tiles = (records.sizes + (tile - 1)) // tile
        self._owners = torch.repeat_interleave(tiles)
        self._slots = records.order + records.spread(offsets_of(tiles) * tile - records.offsets)
        names = self._slots.new_zeros([self._owners.shape[0] * tile]).index_copy_(0, self._slots, records.order)
        self._tiles = self.vectors.index_select(0, names).view(-1, tile, vectors.shape[1])

    def products_with(self, others: Tensor) -> Tensor:
        """Each name's dot products with its own record's `others`: [records, k, width] to [names, k]."""
        products = torch.bmm(self._tiles, others.index_select(0, self._owners).transpose(1, 2))
        return products.flatten(0, 1).index_select(0, self._slots)


def padded(rows: Tensor, records: Groups, length: int) -> Tensor:
    """[rows, width] to [records, length, width], filled out with zeros. No record has more than `length` rows."""
    slots = records.ids * length + records.order - records.spread(records.offsets)
    flat = rows.new_zeros([(records.offsets.shape[0] - 1) * length, rows.shape[1]])
    return flat.index_copy_(0, slots, rows).unflatten(0, [records.offsets.shape[0] - 1, length])
