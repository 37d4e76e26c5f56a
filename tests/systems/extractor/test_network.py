import json

import pytest
import safetensors.torch
import torch
from torch import nn

from qagn.layers.devices import CPU
from qagn.layers.int8 import Int8Linear, has_int8
from qagn.systems.extractor.network import LONGEST, NO, NONE, SPECIAL, YES, SpanNetwork
from qagn.systems.extractor.roberta import from_hugging_face

WINDOWS = [torch.randint(3, 600, [n], generator=torch.Generator().manual_seed(n)) for n in (9, 40, 17)]
INPUTS = torch.cat(WINDOWS), torch.tensor([9, 40, 17]), torch.tensor([4, 6, 5]), torch.tensor([False, False, True])


@pytest.fixture
def network(tiny_base):
    weights = safetensors.torch.load_file(tiny_base / "model.safetensors")
    return SpanNetwork(from_hugging_face(json.loads((tiny_base / "config.json").read_text()), weights))


@torch.no_grad()
def test_unpadded_windows_get_the_scores_that_transformers_gives_each_alone(network, tiny_base):
    peer = pytest.importorskip("transformers").RobertaForQuestionAnswering.from_pretrained(tiny_base).eval()
    found = network(*INPUTS)
    for row, tokens, first in zip(found[:2], WINDOWS, INPUTS[2].tolist(), strict=False):
        output = peer(tokens[None])
        start, end = output.start_logits[0], output.end_logits[0]
        expected = torch.full_like(row, -torch.inf)
        expected[NONE] = start[0] + end[0]
        for i in range(first, len(tokens) - 1):
            for j in range(i, min(i + LONGEST, len(tokens) - 1)):
                expected[SPECIAL + i * LONGEST + j - i] = start[i] + end[j]
        torch.testing.assert_close(row, expected.log_softmax(0), atol=1e-4, rtol=0)
    assert found[2].exp()[[NONE, YES, NO]].sum() == pytest.approx(1)


@torch.no_grad()
def test_merging_the_adapters_changes_no_score(network):
    plain = network(*INPUTS)
    network.encoder.adapt(rank=4, layers=1)
    for name, parameter in network.named_parameters():
        if name.endswith(".up"):
            parameter.normal_(std=0.1)
    adapted = network(*INPUTS)
    network.encoder.merge()
    assert not torch.allclose(adapted, plain, atol=1e-2)
    torch.testing.assert_close(network(*INPUTS), adapted, atol=1e-4, rtol=0)


@pytest.mark.skipif(not has_int8(CPU), reason="the 8-bit kernels need an x86 processor")
def test_8_bit_maps_stay_near_float_both_ways_despite_a_huge_channel_and_ignore_their_batch():
    torch.manual_seed(0)
    linear, x = nn.Linear(256, 128).requires_grad_(False), torch.randn(70, 256)
    x[:, 3] = 40
    fast = Int8Linear(linear, x, after_gelu=False, training=True)
    assert torch.equal(fast(x)[:5], fast(x[:5]))
    assert (fast(x) - linear(x)).std() < 0.04 * linear(x).std(0).mean()
    gradient = torch.randn(70, 128)
    ours, exact = (torch.autograd.grad(f(x.requires_grad_()), x, gradient)[0] for f in (fast, linear))
    assert (ours - exact).norm() < 0.03 * exact.norm()
