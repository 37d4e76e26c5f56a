"""Equation 2 without edges.

    h_i' = W_0 h_i + Σ_r Σ_{j in N_r(i)} W_r h_j / c_ir

Doc, match and coref are unions of cliques, so with S(g) the sum of h over group g, node i's neighbour sums are

    doc         S(doc i) - h_i          match   S(match i) - h_i          coref   S(chain i) - h_i
    complement  S(graph) - S(doc i) - S(match i) + S(doc i ∩ match i)

The complement sum is the same for all nodes of a cell: one support's exact mentions of one entity, or all its others.
"""

import torch
from torch import Tensor, nn

from qagn.layers.dense import Term
from qagn.layers.groups import grouped
from qagn.layers.layout import Layout, across_batch, level


def _inverse(degrees: Tensor) -> Tensor:
    return degrees.float().reciprocal_().nan_to_num_(posinf=0.0).unsqueeze(1)


class Relations:
    """A batch's groups and normalisers. Without `normalisers`, [nodes, 4], they are worked out from group sizes."""

    def __init__(self, graphs: dict[str, Tensor], layout: Layout, normalisers: Tensor | None) -> None:
        self.nodes, self.supports, self.documents = layout.nodes, layout.supports, layout.documents
        names, supports = layout.names.ids.shape[0], self.supports.ids.shape[0]
        cell_records = level(graphs, "cell", "cell_entity")
        cell = across_batch(graphs["node_cell"], self.nodes, cell_records.offsets)
        self.cells = grouped(cell, cell_records.ids.shape[0])

        # Cells by support, and by entity. An inexact cell is a group alone, numbered after the names.
        support = across_batch(graphs["cell_document"], cell_records, self.supports.offsets)
        entity = across_batch(graphs["cell_entity"], cell_records, layout.names.offsets)
        group = torch.where(graphs["cell_entity"] >= 0, entity, support + names)
        self.cell_documents = grouped(support, supports, consecutive=True)
        self.cell_matches = grouped(group, names + supports)
        self.matches = grouped(self.cells.spread(group), names + supports)

        self.chained = (graphs["node_chain"] >= 0).nonzero()[:, 0]
        chain = across_batch(graphs["node_chain"], self.nodes, graphs["chain_offsets"]).index_select(0, self.chained)
        self.chains = grouped(chain, graphs["chain_size"].shape[0])

        graph_sizes = cell_records.spread(self.nodes.sizes)
        if normalisers is None:
            in_doc, in_match = self.documents.sizes, self.matches.sizes
            doc = _inverse(self.documents.spread(in_doc - 1))
            match = _inverse(self.matches.spread(in_match - 1) * graphs["node_exact"])
            coref = _inverse(self.chains.spread(self.chains.sizes - 1))
            others = graph_sizes - self.cell_documents.spread(in_doc) - self.cell_matches.spread(in_match)
            complement = _inverse(others + self.cells.sizes)
        else:
            doc, match = normalisers[:, 0:1].contiguous(), normalisers[:, 1:2].contiguous()
            coref = normalisers[:, 2:3].index_select(0, self.chained)
            complement = normalisers[:, 3:4].index_select(0, self.cells.order.index_select(0, self.cells.offsets[:-1]))
        self.doc_norm, self.match_norm = doc, match  # [nodes, 1]
        self.coref_norm, self.complement_norm = coref, complement  # [chained, 1] and [cells, 1]

        # The complement sum cancels, and needs float64 where a graph is far larger than a node's complement.
        self.precise = cell.is_cuda or bool((self.complement_norm[:, 0] * graph_sizes > 128.0).any())


class Links:
    """Links between supports. They are no cliques, so they keep their edges, of which there are few."""

    def __init__(self, graphs: dict[str, Tensor], relations: Relations) -> None:
        records, supports = level(graphs, "link", "link_source"), relations.supports.ids.shape[0]
        first = records.spread(relations.supports.offsets)
        ends = torch.stack([graphs["link_target"] + first, graphs["link_source"] + first], 1)
        # Support s has two groups of links: those that come in are group 2s, and those that go out 2s + 1.
        self.links = grouped((ends * 2 + torch.arange(2, device=ends.device)).flatten(), 2 * supports)
        self.neighbours = ends.flip(1).take(self.links.order)
        strength = graphs["link_strength"].float().repeat_interleave(2).unsqueeze(1)
        self.shares = (strength / self.links.spread(self.links.sum(strength))).take(self.links.order)
        # A support's state is the mean of its cells' means.
        self.cells, self.documents = relations.cells, relations.cell_documents
        self.cell_shares = _inverse(self.cells.sizes * self.documents.spread(self.documents.sizes))[:, 0]

    def neighbour_means(self, h: Tensor) -> Tensor:
        """[nodes, width] to [supports, 2 * width]: over the supports that link here, and those linked from here."""
        supports = self.documents.weighted_sum(self.cells.sum(h), self.cell_shares)
        return self.links.sum_of(supports, self.neighbours, self.shares).view(supports.shape[0], 2 * h.shape[1])


class RelationalLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.self_loop = Term(width, width)
        self.doc = Term(width, width, bias=False)
        self.match = Term(width, width, bias=False)
        self.coref = Term(width, width, bias=False)
        self.complement = Term(width, width, bias=False)

    def forward(self, h: Tensor, relations: Relations, by_support: Tensor | None = None) -> Tensor:
        """h: [nodes, width]. by_support: [supports, width], a further term for each support's nodes."""
        r = relations
        cells = r.cells.sum(h)
        cells = cells.double() if r.precise else cells
        doc, match = r.cell_documents.sum(cells), r.cell_matches.sum(cells)
        others = r.cell_documents.spread(r.supports.spread(r.supports.sum(doc)).sub_(doc))
        others = others.sub_(r.cell_matches.spread(match)).add_(cells)
        shared = self.complement(others.to(h.dtype).mul_(r.complement_norm)).to(h.dtype)
        if by_support is not None:
            shared += r.cell_documents.spread(by_support)

        out = self.self_loop.onto(r.cells.spread(shared), h)
        self.doc.onto(out, r.documents.spread(doc.to(h.dtype)).sub_(h).mul_(r.doc_norm))
        self.match.onto(out, r.matches.spread(match.to(h.dtype)).sub_(h).mul_(r.match_norm))
        chained = h.index_select(0, r.chained)
        coref = self.coref(r.chains.spread(r.chains.sum(chained)).sub_(chained).mul_(r.coref_norm))
        return out.index_add_(0, r.chained, coref.to(h.dtype))
