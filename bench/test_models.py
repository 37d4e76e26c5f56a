import pytest
import torch

import qagn
from bench.peers import PeerLayer
from qagn.encoders.static import DEFAULT_WORDS
from qagn.graph.builder import build_batches
from qagn.models.config import Architecture
from qagn.models.dense import accelerate, has_bfloat16
from qagn.models.layout import Layout
from qagn.models.model import to_device
from qagn.models.rgcn import RelationalLayer, Relations
from qagn.models.saving import new_scorer
from qagn.records.record import parse_record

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
        yield to_device(batch.graphs.columns, device), [graph for graph in graphs if len(graph)]


def three_layers(layer, h, relations):
    for _ in range(3):
        h = layer(h, relations).tanh_()
    return h


def layer_work(sample, system, width, device=CPU, size=32):
    """Groups and edges are made beforehand. The result is checked against the plain layer's."""
    layer, steps = RelationalLayer(width).to(device).requires_grad_(False), []
    for columns, graphs in batches_of(sample, False, device, size):
        relations = Relations(columns, Layout(columns).nodes, columns["node_normalisers"])
        h = torch.randn(len(columns["node_entity"]), width, device=device)
        steps.append((layer if system.startswith("qagn") else PeerLayer(layer, graphs, system), h, relations))
    expected = three_layers(layer, *steps[0][1:])
    if system.startswith("qagn"):
        accelerate(layer, device, getattr(torch, system.split()[1]))
    torch.testing.assert_close(three_layers(*steps[0]), expected, rtol=0, atol=0.05 if "bfloat16" in system else 1e-4)

    @torch.inference_mode()
    def work():
        for step in steps:
            three_layers(*step)
        if device.type == "cuda":
            torch.cuda.synchronize()

    return work


@pytest.mark.parametrize("system", ["qagn float32", "qagn bfloat16", *PACKAGES])
@pytest.mark.parametrize("width", [128, 512])
def test_three_layers(measure, sample, system, width):
    pytest.importorskip(PACKAGES.get(system, "torch"))
    if system == "qagn bfloat16" and not has_bfloat16(CPU):
        pytest.skip("this processor has no bfloat16")
    measure(f"Three R-GCN layers, width {width}", system, layer_work(sample, system, width), items=128, rounds=5)


@pytest.mark.parametrize("system", ["qagn", "DGL", "PyG"])
def test_training_step(measure, sample, system):
    """Pos-QAGN at width 128. A peer is given its edges ready made, where qagn makes its groups in the step."""
    pytest.importorskip(PACKAGES.get(system, "torch"))
    scorer = new_scorer(Architecture(width=128, vector_dropout=0, **PLAIN), DEFAULT_WORDS)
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
