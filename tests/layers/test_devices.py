"""All of the GPU path that can be tested without a card."""

import re
import zipfile

import pytest
import torch
from torch import nn

import qagn
from qagn.layers.dense import accelerate
from qagn.layers.devices import copy_packed
from qagn.layers.scripting import script
from qagn.systems.saving import save_folder
from qagn.training.presets import configure
from tests import plain

CPU = torch.device("cpu")


def test_packing_for_one_copy_keeps_every_column(examples):
    for records in (examples, [{"query": "a", "candidates": ["b"]}]):
        graphs = plain.tensors(records)
        torch.testing.assert_close(copy_packed(graphs, CPU), graphs, atol=0, rtol=0)


def test_no_tensor_is_made_off_the_inputs_device(examples):
    scorer, graphs = plain.graph_module().eval(), plain.tensors(examples)
    expected = scorer(graphs)
    with torch.device("meta"):  # where anything made without a device would land, and fail
        torch.testing.assert_close(scorer(graphs), expected)


def test_the_export_names_no_device(exported):
    with zipfile.ZipFile(exported) as archive:
        code = b"".join(archive.read(name) for name in archive.namelist() if re.search(r"/qagn/.*\.py$", name))
    assert b"ops.prim.device(" in code and not re.search(rb'"(cpu|cuda)', code)


def test_mixed_precision_training_gives_close_scores_and_finite_gradients(examples):
    scorer, graphs = plain.graph_module(vector_dropout=0, gated=True), plain.tensors(examples)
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


def test_a_wide_model_answers_alike_in_bfloat16_whatever_its_batch(examples, tmp_path):
    system, settings = configure("pos-qagn-late", [])
    torch.manual_seed(0)
    system.create(settings)
    save_folder(system, tmp_path)
    exact, narrow = (qagn.Predictor.load(tmp_path, "cpu", precision=p) for p in ("float32", "bfloat16"))
    together = [row.probability for row in narrow.predict(examples)]
    assert together == pytest.approx([row.probability for row in exact.predict(examples)], abs=2e-3)
    assert together == pytest.approx([next(narrow.predict([record])).probability for record in examples], abs=1e-4)
