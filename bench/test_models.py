import functools

import pytest
import torch

import qagn
from bench.peers import PeerLayer, StockLayer
from qagn.graph.builder import build_batches
from qagn.layers.dense import accelerate, has_bfloat16
from qagn.layers.devices import to_device
from qagn.layers.layout import Layout
from qagn.layers.memory import keep_freed_memory
from qagn.layers.rgcn import RelationalLayer, Relations
from qagn.records.record import parse_record
from tests import plain

CPU = torch.device("cpu")
PACKAGES = {"DGL": "dgl", "PyG": "torch_geometric", "dense": "torch"}
STOCK = {"RGCNConv": "torch_geometric", "RelGraphConv": "dgl"}
LAYERS = "Three R-GCN layers, width {}, {}"
PLAIN = {"structure": False, "links": False, "recall_width": 0, "layers": 3, "subject_in_query": True}


@pytest.fixture(autouse=True)
def allocating_as_the_commands_do():
    keep_freed_memory()


def batches_of(sample, coreference, device=CPU, size=32, count=4):
    for start in range(0, count * size, size):
        records = [sample[index % len(sample)] for index in range(start, start + size)]
        (batch,) = build_batches(
            [parse_record(r, None, 0) for r in records], coreference=coreference, node_budget=10**9
        )
        graphs = [qagn.build_graph(record, coreference=coreference) for record in records]
        yield to_device(batch.columns.arrays, device), [graph for graph in graphs if len(graph)]


def three_layers(layer, h, relations):
    for _ in range(3):
        h = layer(h, relations).relu_()
    return h


def layer_work(sample, system, width, device=CPU, size=32, precision="float32"):
    """Groups and edges are made beforehand, and all have the same kernels. The plain layer checks the result."""
    layer, steps = RelationalLayer(width).to(device).requires_grad_(False), []
    for columns, graphs in batches_of(sample, False, device, size):
        relations = Relations(columns, Layout(columns), columns["node_normalisers"])
        h = torch.randn(len(columns["node_entity"]), width, device=device)
        steps.append((layer if system.startswith("qagn") else PeerLayer(layer, graphs, system), h, relations))
    expected = three_layers(layer, *steps[0][1:])
    accelerate(layer, device, getattr(torch, precision))
    torch.testing.assert_close(
        three_layers(*steps[0]), expected, rtol=0, atol=0.05 if precision == "bfloat16" else 1e-4
    )

    @torch.inference_mode()
    def work():
        for step in steps:
            three_layers(*step)
        if device.type == "cuda":
            torch.cuda.synchronize()

    return work


@pytest.mark.parametrize("system", ["qagn", *PACKAGES])
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("width", [128, 512])
def test_three_layers(measure, sample, system, width, precision):
    pytest.importorskip(PACKAGES.get(system, "torch"))
    if precision == "bfloat16" and not has_bfloat16(CPU):
        pytest.skip("this processor has no bfloat16")
    work = layer_work(sample, system, width, precision=precision)
    measure(LAYERS.format(width, precision), system, work, items=128, rounds=10 if width == 128 else 3)


@pytest.mark.parametrize("width", [128, 512])
def test_the_bound_on_three_layers(measure, sample, width):
    """Nothing but the products that group sums leave, as one: a row for each node, one more for each of doc and match
    in which it has a neighbour, and a row for each cell that has a complement."""
    products = []
    for columns, _ in batches_of(sample, False):
        relations = Relations(columns, Layout(columns), None)
        norms = relations.doc.row_norms, relations.match.row_norms, relations.complement_norms
        rows = len(columns["node_entity"]) + sum(int(norm.count_nonzero()) for norm in norms)
        products.append((torch.zeros(rows, width), torch.randn(rows, width)))
    layer = RelationalLayer(width).requires_grad_(False)
    accelerate(layer, CPU, torch.float32)

    def work():
        for total, rows in products:
            for _ in range(3):
                layer.doc.onto(total, rows)

    group, rounds = LAYERS.format(width, "float32"), 10 if width == 128 else 3
    measure(group, "the bound: the products alone", work, items=128, rounds=rounds, bound=True)


@pytest.mark.parametrize("system", STOCK)
@pytest.mark.parametrize(("width", "records"), [(128, 32), (512, 8)])
@torch.inference_mode()
def test_three_stock_layers(measure, sample, system, width, records):
    """They hold a message for each edge, and so get one batch."""
    pytest.importorskip(STOCK[system])
    ((columns, graphs),) = batches_of(sample, False, size=records, count=1)
    layer, h = RelationalLayer(width), torch.randn(len(columns["node_entity"]), width)
    stock = StockLayer(layer, graphs, system)
    torch.testing.assert_close(stock(h), layer(h, Relations(columns, Layout(columns), None)), rtol=0, atol=1e-4)
    work = functools.partial(three_layers, stock, h, None)
    measure(LAYERS.format(width, "float32"), system, work, items=records, rounds=1, warm=False)


@pytest.mark.parametrize("system", ["qagn", "DGL", "PyG"])
def test_training_step(measure, sample, system):
    """Pos-QAGN at width 128. A peer is given its edges ready made, where qagn makes its groups in the step."""
    pytest.importorskip(PACKAGES.get(system, "torch"))
    scorer = plain.graph_module(width=128, vector_dropout=0, **PLAIN)
    layer, optimiser = scorer.network.rgcn, torch.optim.AdamW(scorer.parameters(), fused=True)
    batches = list(batches_of(sample, True))
    peers = [PeerLayer(layer, graphs, system) if system != "qagn" else layer for _, graphs in batches]

    def work():
        for (columns, _), step in zip(batches, peers, strict=True):
            scorer.network.rgcn = step
            optimiser.zero_grad()
            (-scorer(columns, columns["node_normalisers"]).clamp(min=-20).mean()).backward()
            optimiser.step()

    measure("A training step, 32 records", system, work, items=128, rounds=5)
