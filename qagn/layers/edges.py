"""Lets a layer that takes edge lists, as PyG's do, stand in for RelationalLayer."""

import torch
from torch import Tensor, nn

from qagn.layers.rgcn import Relations


def edge_lists(relations: Relations) -> tuple[Tensor, Tensor]:
    """[2, edges] sources and targets, and [edges] relations: 0 doc, 1 match, 2 coref and 3 complement."""
    nodes = relations.nodes
    peers = nodes.spread(nodes.sizes)  # every pair of one record's nodes is an edge of some relation
    target = torch.repeat_interleave(peers)
    source = (
        torch.arange(target.shape[0], device=target.device)
        + (nodes.spread(nodes.offsets) + peers - peers.cumsum(0))[target]
    )

    document, entity = relations.doc.groups.ids, relations.match.groups.ids
    chain = torch.full_like(document, -1).index_copy_(0, relations.chained, relations.coref.groups.ids)
    doc = document[source] == document[target]
    match = (entity[source] == entity[target]) & (relations.match.row_norms[target, 0] > 0)
    coref = (chain[source] == chain[target]) & (chain[target] >= 0)
    relation, pair = (torch.stack([doc, match, coref, ~(doc | match)]) & (source != target)).nonzero().unbind(1)
    return torch.stack([source[pair], target[pair]]), relation


class OnEdges(nn.Module):
    """Calls layer(h, edge_index, edge_type). The edges grow as the square of a record's nodes."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, h: Tensor, relations: Relations, by_support: Tensor | None = None) -> Tensor:
        edge_index, edge_type = edge_lists(relations)
        out = self.layer(h, edge_index, edge_type)
        return out.clone() if by_support is None else out + relations.doc.groups.spread(by_support)
