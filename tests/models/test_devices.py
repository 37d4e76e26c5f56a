"""All of the GPU path that can be tested without a card."""

import re
import zipfile

import pytest
import torch
from torch import nn

from qagn.encoders.static import DEFAULT_WORDS
from qagn.models.config import Architecture
from qagn.models.dense import accelerate
from qagn.models.export import script
from qagn.models.model import copy_packed
from qagn.models.saving import new_scorer
from tests import plain

CPU = torch.device("cpu")


def test_packing_for_one_copy_keeps_every_column(examples):
    for records in (examples, [{"query": "a", "candidates": ["b"]}]):
        graphs = plain.tensors(records)
        torch.testing.assert_close(copy_packed(graphs, CPU), graphs, atol=0, rtol=0)


def test_no_tensor_is_made_off_the_inputs_device(examples):
    scorer, graphs = new_scorer(Architecture(), DEFAULT_WORDS).eval(), plain.tensors(examples)
    expected = scorer(graphs)
    with torch.device("meta"):  # where anything made without a device would land, and fail
        torch.testing.assert_close(scorer(graphs), expected)


def test_the_export_names_no_device(exported):
    with zipfile.ZipFile(exported) as archive:
        code = b"".join(archive.read(name) for name in archive.namelist() if re.search(r"/qagn/.*\.py$", name))
    assert b"ops.prim.device(" in code and not re.search(rb'"(cpu|cuda)', code)


def test_mixed_precision_training_gives_close_scores_and_finite_gradients(examples):
    scorer, graphs = new_scorer(Architecture(vector_dropout=0, gated=True), DEFAULT_WORDS), plain.tensors(examples)
    with torch.autocast("cpu", torch.bfloat16):
        scores = scorer(graphs)
    torch.testing.assert_close(scores, scorer(graphs), atol=0.1, rtol=0)
    scores.sum().backward()
    assert all(p.grad.isfinite().all() for p in scorer.parameters() if p.grad is not None)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.05)])
def test_accelerated_linear_maps_agree_with_plain_ones_at_any_size(dtype, tolerance):
    torch.manual_seed(0)
    module = nn.Sequential(nn.Linear(128, 200)).requires_grad_(False)
    inputs = [torch.randn(*shape, 128) for shape in [(0,), (1,), (32,), (2500,), (3, 7)]]
    expected = list(map(module, inputs))
    accelerate(module, CPU, dtype)
    torch.testing.assert_close(list(map(script(module), inputs)), expected, atol=tolerance, rtol=0)
