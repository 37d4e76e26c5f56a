"""The same work as an expert in NumPy, SciPy, DGL or PyG would write it. None of it has coreference or links."""

import re

import numpy as np
import scipy.sparse
import torch
from torch import nn

from qagn.graph.edges import RELATIONS

TOKEN = re.compile(r"\w+|[^\w\s]")


def find_mentions(record):
    """The document and entity of each exact mention."""
    starts = {}
    for entity, name in enumerate([*record["candidates"], record["query"].partition(" ")[2]]):
        if words := TOKEN.findall(name.lower()):
            starts.setdefault(words[0], []).append((entity, words))
    found = []
    for document, support in enumerate(record["supports"]):
        words = TOKEN.findall(support.lower())
        for at in [at for at, word in enumerate(words) if word in starts]:
            found += [(document, entity) for entity, name in starts[words[at]] if words[at : at + len(name)] == name]
    return np.array(found, np.int32).reshape(-1, 2).T


def relation_masks(record):
    document, entity = find_mentions(record)
    doc, match = document[:, None] == document, entity[:, None] == entity
    masks = np.stack([doc, match, np.zeros_like(doc), ~(doc | match)])
    masks.reshape(4, -1)[:, :: len(document) + 1] = False
    return masks


def scipy_graph(record):
    masks = relation_masks(record)
    degrees = masks.sum(2, dtype=np.int32)
    matrices = []
    for mask, degree in zip(masks, degrees, strict=True):
        indices = (np.flatnonzero(mask) % max(len(mask), 1)).astype(np.int32)
        indptr = np.concatenate([[0], degree.cumsum()], dtype=np.int32)
        matrices.append(scipy.sparse.csr_matrix((np.ones(len(indices), np.float32), indices, indptr), mask.shape))
    return matrices, (degrees > 0) / np.maximum(degrees, 1)


def dgl_graph(record):
    import dgl

    masks = relation_masks(record)
    relation, target, source = np.nonzero(masks)
    graph = dgl.graph((torch.from_numpy(source), torch.from_numpy(target)), num_nodes=masks.shape[1])
    graph.edata["type"] = torch.from_numpy(relation.astype(np.uint8))
    graph.ndata["normalisers"] = torch.from_numpy(1 / np.maximum(masks.sum(2, dtype=np.float32).T, 1))
    return graph


def adjacencies(graphs):
    """Each graph's matrix, for each relation that has an edge."""
    matrices = {name: [graph.adjacency(name) for graph in graphs] for name in RELATIONS}
    return {name: parts for name, parts in matrices.items() if any(part.nnz for part in parts)}


class PeerLayer(nn.Module):
    """Equation 2 with a RelationalLayer's weights, on the edges of one batch."""

    def __init__(self, layer, graphs, form):
        super().__init__()
        self.layer, self.form = layer, form
        device = layer.doc.weight.device
        matrices = adjacencies(graphs)
        self.names, self.sizes = list(matrices), list(map(len, graphs))
        if form == "dense":
            stacks = [
                torch.from_numpy(np.stack([m.toarray() for m in one])) for one in zip(*matrices.values(), strict=True)
            ]
            self.means = [(stack / stack.sum(2, keepdim=True).clamp(min=1)).to(device) for stack in stacks]
            return
        joined = [scipy.sparse.block_diag(parts, "csr", np.float32) for parts in matrices.values()]
        if form == "DGL":
            import dgl

            self.edges = [dgl.from_scipy(matrix, idtype=torch.int32, device=device) for matrix in joined]
        else:  # PyG fuses its message passing only on a sparse adjacency
            from torch_geometric.nn import SimpleConv

            self.mean = SimpleConv("mean")
            self.edges = [torch.sparse_csr_tensor(m.indptr, m.indices, m.data, m.shape, device=device) for m in joined]

    def forward(self, h, *_):
        """It calls the layer's own linear maps, and so has whatever kernels and precision qagn has."""
        out = self.layer.self_loop(h)
        if self.form == "dense":
            means = torch.cat([mean @ x for mean, x in zip(self.means, h.split(self.sizes), strict=True)], 1)
        elif self.form == "DGL":
            import dgl

            means = (dgl.ops.copy_u_mean(edges, h) for edges in self.edges)
        else:
            means = (self.mean(h, edges) for edges in self.edges)
        for name, mean in zip(self.names, means, strict=True):
            getattr(self.layer, name).onto(out, mean)
        return out


class StockLayer(nn.Module):
    """PyG's RGCNConv or DGL's RelGraphConv with a RelationalLayer's weights, given its edges sorted by relation."""

    def __init__(self, layer, graphs, form):
        super().__init__()
        matrices = adjacencies(graphs)
        joined = [scipy.sparse.block_diag(parts, "coo") for parts in matrices.values()]
        source, target = (torch.from_numpy(np.concatenate([m.coords[axis] for m in joined])).long() for axis in (1, 0))
        relation = torch.repeat_interleave(torch.tensor([matrix.nnz for matrix in joined]))
        weights, width = torch.stack([getattr(layer, name).weight.T for name in matrices]), layer.doc.in_features
        own, bias = layer.self_loop.weight.T, layer.self_loop.bias
        if form == "RGCNConv":
            from torch_geometric.nn import RGCNConv

            self.conv = RGCNConv(width, width, len(joined))
            self.conv.load_state_dict({"weight": weights, "root": own, "bias": bias})
            edges = torch.stack([source, target])
            self.call = lambda h: self.conv(h, edges, relation)
        else:
            import dgl

            self.conv = dgl.nn.RelGraphConv(width, width, len(joined))
            self.conv.load_state_dict({"linear_r.W": weights, "loop_weight": own, "h_bias": bias})
            graph, slot = dgl.graph((source, target), num_nodes=joined[0].shape[0]), target * len(joined) + relation
            norm = 1 / slot.bincount()[slot, None]
            self.call = lambda h: self.conv(graph, h, relation, norm, presorted=True)

    def forward(self, h, *_):
        return self.call(h)
