import json

import pytest
import safetensors.torch
import torch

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
