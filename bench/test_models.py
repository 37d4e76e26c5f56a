import pytest
import torch

import qagn
from bench.peers import PeerLayer
from qagn.graph.builder import build_batches
from qagn.layers.dense import accelerate, has_bfloat16
from qagn.layers.devices import to_device
from qagn.layers.layout import Layout
from qagn.layers.rgcn import RelationalLayer, Relations
from qagn.records.record import parse_record
from tests import plain

CPU = torch.device("cpu")
PACKAGES = {"DGL": "dgl", "PyG": "torch_geometric", "dense": "torch"}
PLAIN = {"structure": False, "links": False, "recall_width": 0, "layers": 3, "subject_in_query": True}


def batches_of(sample, coreference, device=CPU, size=32):
    for start in range(0, 4 * size, size):
        records = [sample[index % len(sample)] for index in range(start, start + size)]
        (batch,) = build_batches(
            [parse_record(r, None, 0) for r in records], coreference=coreference, node_budget=10**9
        )
        graphs = [qagn.build_graph(record, coreference=coreference) for record in records]
        yield to_device(batch.columns.arrays, device), [graph for graph in graphs if len(graph)]


def three_layers(layer, h, relations):
    for _ in range(3):
        h = layer(h, relations).tanh_()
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
    measure(
        f"Three R-GCN layers, width {width}, {precision}",
        system,
        layer_work(sample, system, width, precision=precision),
        items=128,
        rounds=5,
    )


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
