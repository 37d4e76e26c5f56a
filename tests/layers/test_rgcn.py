import random

import pytest
import torch

import qagn
from qagn.layers.dense import accelerate
from qagn.layers.edges import edge_lists
from qagn.layers.layout import Layout
from qagn.layers.rgcn import RelationalLayer, Relations
from tests import generated, plain

# The last node's one complement neighbour is lost among 3,000 if the sums cancel in float32.
LOPSIDED = [
    {"query": "r", "candidates": ["a", "b"], "supports": ["a " * 3000 + "b", "a"]},
    {"query": "r", "candidates": ["a", "b"], "supports": ["a " * 600, "b"]},
]


def relations_of(records, stored_normalisers=True):
    graphs = plain.tensors(records)
    return Relations(graphs, Layout(graphs), graphs["node_normalisers"] if stored_normalisers else None)


@pytest.mark.parametrize("stored_normalisers", [True, False])
@pytest.mark.parametrize("lopsided", [False, True])
def test_group_sums_equal_dense_equation_2_in_outputs_and_gradients(lopsided, stored_normalisers):
    generator = random.Random(2)
    records = LOPSIDED if lopsided else [generated.tangled(generator) for _ in range(60)]
    graphs = list(map(qagn.build_graph, records))
    torch.manual_seed(0)
    layer = RelationalLayer(8)
    h = (torch.rand(sum(map(len, graphs)), 8) + 1).requires_grad_()
    direction = torch.randn_like(h)

    fast = layer(h, relations_of(records, stored_normalisers))
    parts = h.double().split(list(map(len, graphs)))
    dense = torch.cat([plain.equation_2(layer, part, graph) for part, graph in zip(parts, graphs, strict=True)])
    torch.testing.assert_close(fast, dense.float(), atol=2e-5, rtol=0)
    with torch.no_grad():
        torch.testing.assert_close(
            layer(h, relations_of(records, stored_normalisers)), dense.float(), atol=2e-5, rtol=0
        )

    inputs = [h, *layer.parameters()]
    gradients = (torch.autograd.grad((out * direction).sum(), inputs) for out in (fast, dense))
    for found, expected in zip(*gradients, strict=True):
        torch.testing.assert_close(found, expected, atol=1e-4 * float(expected.abs().max()), rtol=0)


@pytest.mark.parametrize("way", ["swapped", "autocast"])
def test_the_layer_gives_nearly_the_same_in_bfloat16(way, examples):
    relations, layer = relations_of(examples), RelationalLayer(128)
    h, by_support = torch.randn(len(relations.nodes.ids), 128), torch.randn(len(relations.supports.ids), 128)
    expected = layer(h, relations, by_support)
    if way == "swapped":
        accelerate(layer, torch.device("cpu"), torch.bfloat16)
        found = layer(h, relations, by_support)
    else:
        with torch.autocast("cpu", torch.bfloat16):
            found = layer(h, relations, by_support)
    assert 1e-4 < (found - expected).abs().max() < 0.05


def test_the_layer_matches_dgls_relgraphconv(examples):
    dgl = pytest.importorskip("dgl")
    examples = examples + generated.questions(3)
    graph = dgl.batch([qagn.build_graph(record).to_dgl() for record in examples])
    layer, conv = RelationalLayer(8), dgl.nn.RelGraphConv(8, 8, 4)
    h = torch.randn(graph.num_nodes(), 8)
    with torch.no_grad():
        conv.linear_r.W.copy_(torch.stack([getattr(layer, name).weight.T for name in plain.RELATIONS]))
        conv.loop_weight.copy_(layer.self_loop.weight.T)
        conv.h_bias.copy_(layer.self_loop.bias)
        expected = conv(graph, h, graph.edata["type"], graph.edata["norm"])
        torch.testing.assert_close(layer(h, relations_of(examples)), expected)
    assert set(graph.edata["type"].tolist()) == {0, 1, 2, 3}


def test_edge_lists_are_the_graphs_edges():
    generator = random.Random(3)
    records = [generated.tangled(generator) for _ in range(60)]
    expected, first = [], 0
    for graph in map(qagn.build_graph, records):
        expected += [(source + first, target + first, r) for source, target, r in zip(*graph.edges(), strict=True)]
        first += len(graph)
    edge_index, edge_type = edge_lists(relations_of(records))
    assert sorted(zip(*edge_index.tolist(), edge_type.tolist(), strict=True)) == sorted(expected)
