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
from qagn.layers.groups import Groups, grouped
from qagn.layers.layout import Layout, across_batch, level


def _inverse(degrees: Tensor) -> Tensor:
    """[n] to [n, 1], with 0 for a degree of 0."""
    return degrees.float().reciprocal_().nan_to_num_(posinf=0.0).unsqueeze(1)


def _of_groups(groups: Groups, values: Tensor) -> Tensor:
    """[rows] to [groups, 1], for values that are the same within a group."""
    return groups.max(values, 0.0).unsqueeze(1)


class Cliques:
    """Groups in which each row is the neighbour of all the others. norms: [groups, 1], their rows' normalisers."""

    def __init__(self, groups: Groups, norms: Tensor) -> None:
        self.groups, self.norms, self.row_norms = groups, norms, groups.spread(norms)

    def neighbour_means(self, rows: Tensor, sums: Tensor) -> Tensor:
        """(S(group i) - h_i) / c_i. rows: [rows, width]. sums: [groups, width]."""
        return self.groups.spread(sums.to(rows.dtype) * self.norms).addcmul_(rows, self.row_norms, value=-1)


class Relations:
    """A batch's groups and normalisers. Without `normalisers`, [nodes, 4], they are worked out from group sizes."""

    def __init__(self, graphs: dict[str, Tensor], layout: Layout, normalisers: Tensor | None) -> None:
        self.nodes, self.supports = layout.nodes, layout.supports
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
        matches = grouped(self.cells.spread(group), names + supports)

        self.chained = (graphs["node_chain"] >= 0).nonzero()[:, 0]
        chain = across_batch(graphs["node_chain"], self.nodes, graphs["chain_offsets"]).index_select(0, self.chained)
        chains = grouped(chain, graphs["chain_size"].shape[0])

        graph_sizes = cell_records.spread(self.nodes.sizes)
        if normalisers is None:
            doc, match = _inverse(layout.documents.sizes - 1), _inverse(matches.sizes - 1)
            match[names:].zero_()  # inexact nodes match none
            coref = _inverse(chains.sizes - 1)
            near = self.cell_documents.spread(layout.documents.sizes) + self.cell_matches.spread(matches.sizes)
            complement = _inverse(graph_sizes - near + self.cells.sizes)
        else:
            doc, match = _of_groups(layout.documents, normalisers[:, 0]), _of_groups(matches, normalisers[:, 1])
            coref = _of_groups(chains, normalisers[:, 2].index_select(0, self.chained))
            complement = _of_groups(self.cells, normalisers[:, 3])
        self.doc, self.match = Cliques(layout.documents, doc), Cliques(matches, match)
        self.coref = Cliques(chains, coref)  # of the chained nodes
        self.complement_norms = complement  # [cells, 1]

        # The complement sum cancels, and needs float64 where a graph is far larger than a node's complement.
        self.precise = cell.is_cuda or bool((complement[:, 0] * graph_sizes > 128.0).any())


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
        # The graph, less the cell's support, less its entity's cells in other supports.
        others = r.cell_documents.spread(r.supports.spread(r.supports.sum(doc)).sub_(doc))
        others = others.add_(r.cell_matches.spread(-match)).add_(cells).to(h.dtype).mul_(r.complement_norms)
        if by_support is None:
            shared = self.complement(others).to(h.dtype)
        else:
            shared = self.complement.onto(r.cell_documents.spread(by_support.to(h.dtype)), others)

        out = self.self_loop.onto(r.cells.spread(shared), h)
        self.doc.onto(out, r.doc.neighbour_means(h, doc))
        self.match.onto(out, r.match.neighbour_means(h, match))
        chained = h.index_select(0, r.chained)
        coref = self.coref(r.coref.neighbour_means(chained, r.coref.groups.sum(chained)))
        return out.index_add_(0, r.chained, coref.to(h.dtype))
