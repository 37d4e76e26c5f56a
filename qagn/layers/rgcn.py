"""Equation 2 without edges.

    h_i' = W_0 h_i + Σ_r Σ_{j in N_r(i)} W_r h_j / c_ir

Doc, match and coref are unions of cliques, so with S(g) the sum of h over group g, node i's neighbour sums are

    doc         S(doc i) - h_i          match   S(match i) - h_i          coref   S(chain i) - h_i
    complement  S(graph) - S(doc i) - S(match i) + S(doc i ∩ match i)

The complement sum is the same for all nodes of a cell: one support's exact mentions of one entity, or all its others.
"""

import torch
from torch import Tensor, nn

from qagn.layers.groups import Groups, grouped
from qagn.layers.layout import across_batch, level


class Relations:
    """A batch's groups and normalisers. Without `normalisers`, [nodes, 4], they are worked out from group sizes."""

    def __init__(self, graphs: dict[str, Tensor], nodes: Groups, normalisers: Tensor | None) -> None:
        self.supports = level(graphs, "support", "support_parent")
        self.cell_records = level(graphs, "cell", "cell_entity")
        cell_count, name_count = graphs["cell_entity"].shape[0], graphs["name_entity"].shape[0]
        self.cells = grouped(across_batch(graphs["node_cell"], nodes, graphs["cell_offsets"]), cell_count)

        # Cells by support, and by entity. Inexact cells share a last group that the mask keeps out of every sum.
        support = across_batch(graphs["cell_document"], self.cell_records, self.supports.offsets)
        self.documents = grouped(support, self.supports.ids.shape[0])
        exact = graphs["cell_entity"] >= 0
        entity = across_batch(graphs["cell_entity"], self.cell_records, graphs["name_offsets"])
        self.matches = grouped(entity.masked_fill_(~exact, name_count), name_count + 1)
        self.exact = exact.float().unsqueeze(1)

        self.chained = (graphs["node_chain"] >= 0).nonzero()[:, 0]
        chain = across_batch(graphs["node_chain"], nodes, graphs["chain_offsets"]).index_select(0, self.chained)
        self.chains = grouped(chain, graphs["chain_size"].shape[0])

        cell_sizes = self.cells.sizes.unsqueeze(1)
        if normalisers is None:
            size = cell_sizes.double()
            doc = self.documents.spread(self.documents.sum(size))
            others = (self.matches.spread(self.matches.sum(size)) - size) * self.exact
            complement = self.cell_records.spread(nodes.sizes).unsqueeze(1) - doc - others
            degrees = self.cells.spread(torch.cat([doc - 1, (others + size - 1) * self.exact, doc, complement], 1))
            degrees[:, 2].zero_().index_copy_(0, self.chained, self.chains.spread(self.chains.sizes).double() - 1)
            normalisers = ((degrees > 0) / degrees.clamp(min=1)).float()
        self.doc_norm, self.match_norm = normalisers[:, 0:1].contiguous(), normalisers[:, 1:2].contiguous()
        self.coref_norm = normalisers[:, 2:3].index_select(0, self.chained)
        first_nodes = self.cells.order.index_select(0, self.cells.offsets[:-1])
        self.cell_norms = normalisers.index_select(0, first_nodes)  # all but coref's are the same within a cell

        # The complement sum cancels, and needs float64 where a graph is far larger than a node's complement.
        cancellation = self.cell_norms[:, 3] * self.cell_records.spread(nodes.sizes)
        self.precise = cancellation.is_cuda or bool((cancellation > 128.0).any())


class Links:
    """Links between supports. They are no cliques, so they keep their edges, of which there are few."""

    def __init__(self, graphs: dict[str, Tensor], relations: Relations) -> None:
        records, supports = level(graphs, "link", "link_source"), relations.supports
        self.sources = grouped(across_batch(graphs["link_source"], records, supports.offsets), supports.ids.shape[0])
        self.targets = grouped(across_batch(graphs["link_target"], records, supports.offsets), supports.ids.shape[0])
        self.strength = (graphs["link_strength"] / 255).unsqueeze(1)
        self.incoming = self.strength / self.targets.spread(self.targets.sum(self.strength))
        self.outgoing = self.strength / self.sources.spread(self.sources.sum(self.strength))

    def neighbour_means(self, supports: Tensor) -> Tensor:
        """[supports, width] to [supports, 2 * width]: over those that link here, and those linked from here."""
        incoming = self.targets.sum(self.sources.spread(supports) * self.incoming)
        return torch.cat([incoming, self.sources.sum(self.targets.spread(supports) * self.outgoing)], 1)


class RelationalLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.self_loop = nn.Linear(width, width)
        self.doc = nn.Linear(width, width, bias=False)
        self.match = nn.Linear(width, width, bias=False)
        self.coref = nn.Linear(width, width, bias=False)
        self.complement = nn.Linear(width, width, bias=False)

    def forward(self, h: Tensor, relations: Relations, by_support: Tensor | None = None) -> Tensor:
        """h: [nodes, width]. by_support: [supports, width], a further term for each support's nodes."""
        r = relations
        cells = r.cells.sum(h)
        cells = cells.double() if r.precise else cells
        doc, match = r.documents.sum(cells), r.matches.sum(cells)
        # The graph, less the cell's support, less its entity's cells in other supports.
        others = r.documents.spread(r.supports.spread(r.supports.sum(doc)) - doc)
        others = others.addcmul_(r.matches.spread(match).sub_(cells), r.exact, value=-1)
        shared = self.complement(others.to(h.dtype).mul_(r.cell_norms[:, 3:4])).to(h.dtype)
        # W(S - h_i) is W S - W h_i, and a cell's nodes share the first term.
        shared.addcmul_(r.documents.spread(self.doc(doc.to(h.dtype))), r.cell_norms[:, 0:1])
        shared.addcmul_(r.matches.spread(self.match(match.to(h.dtype))), r.cell_norms[:, 1:2])
        if by_support is not None:
            shared += r.documents.spread(by_support)

        out = self.self_loop(h).to(h.dtype).add_(r.cells.spread(shared))
        out.addcmul_(self.doc(h), r.doc_norm, value=-1).addcmul_(self.match(h), r.match_norm, value=-1)
        chained = h.index_select(0, r.chained)
        coref = self.coref(r.chains.spread(r.chains.sum(chained)).sub_(chained).mul_(r.coref_norm))
        return out.index_add_(0, r.chained, coref.to(h.dtype))
