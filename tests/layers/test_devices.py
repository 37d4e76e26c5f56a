"""All of the GPU path that can be tested without CUDA tensors."""

import io
import re
import zipfile

import pytest
import torch
from torch import nn

import qagn
from qagn.encoders import transformer
from qagn.errors import DeviceWarning, ModelError, OutOfMemoryError
from qagn.layers.dense import accelerate
from qagn.layers.devices import copy_packed, is_out_of_memory, resolve_device
from qagn.layers.moving import _make_contiguous
from qagn.layers.scripting import script
from qagn.systems.export import export_model, load_export
from qagn.systems.graph.system import GraphSystem
from qagn.systems.saving import save_folder
from qagn.training.presets import configure
from tests import plain
from tests.encoders import tiny

CPU = torch.device("cpu")


OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 11040). Please update your GPU driver"
NO_KERNEL = "CUDA error: no kernel image is available for execution on the device\nCUDA kernel errors might be"


@pytest.mark.parametrize(
    ("message", "cause"), [(OLD_DRIVER, r"too old \(found version 11040\)"), (NO_KERNEL, "device")]
)
def test_a_gpu_that_does_not_work_is_refused_by_name_and_left_by_auto_with_a_word(driver, monkeypatch, message, cause):
    def fail(*_, **__):
        raise RuntimeError(message)

    driver.fault = RuntimeError(message) if message is OLD_DRIVER else None
    monkeypatch.setattr(nn.Module, "to", fail)
    with pytest.raises(ModelError, match=f"can't use cuda:1: .*{cause}; use --device cpu"):
        resolve_device("cuda:1")
    assert 0 not in driver.touched
    with pytest.warns(DeviceWarning, match=rf"the GPU can't be used \(.*{cause}\), so the CPU is"):
        assert resolve_device("auto") == CPU


def test_auto_does_not_leave_a_gpu_that_is_only_full(driver):
    driver.fault = RuntimeError("CUDA error: out of memory")
    with pytest.raises(OutOfMemoryError, match="cuda ran out of memory as it started"):
        resolve_device("auto")


def test_each_librarys_words_for_running_out_are_known():
    statuses = ["CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED", "CUBLAS_STATUS_ALLOC_FAILED"]
    assert all(is_out_of_memory(RuntimeError(f"error: {status}")) for status in statuses)
    assert not is_out_of_memory(RuntimeError("cuDNN error: CUDNN_STATUS_BAD_PARAM"))


def test_running_out_while_loading_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(GraphSystem, "ready", lambda *_: torch.empty(1 << 50))
    with pytest.raises(OutOfMemoryError, match="cpu ran out of memory while the model was loading"):
        qagn.Predictor.load(device="cpu")


@pytest.mark.parametrize("shape", [{"bidirectional": True}, {"num_layers": 2, "bias": False, "proj_size": 2}])
@pytest.mark.filterwarnings("ignore:LSTM with projections")
def test_a_loaded_lstm_computes_with_the_weights_that_were_laid_out_for_it(shape):
    torch.jit.save(script(Outputs(plain_lstm := nn.LSTM(3, 5, **shape))), saved := io.BytesIO())
    loaded, x = torch.jit.load(io.BytesIO(saved.getvalue())), torch.randn(4, 1, 3)
    assert len(loaded.lstm._flat_weights) == len(plain_lstm._flat_weights)  # which the C++ host lays out
    before = [weight.data for weight in loaded.parameters()]
    _make_contiguous(loaded.lstm, CPU)
    for weight in before:
        weight.zero_()
    torch.testing.assert_close(loaded(x), plain_lstm(x)[0])


class Outputs(nn.Module):
    def __init__(self, lstm):
        super().__init__()
        self.lstm = lstm

    def forward(self, x):
        return self.lstm(x)[0]


def test_packing_for_few_copies_keeps_every_column(examples):
    for records in (examples, [{"query": "a", "candidates": ["b"]}]):
        graphs = plain.tensors(records)
        torch.testing.assert_close(copies := script(copy_packed)(graphs, CPU), graphs, atol=0, rtol=0)
        assert list(copies) == list(graphs)


def test_no_tensor_is_made_off_the_inputs_device(examples):
    scorer, graphs = plain.graph_module().eval(), plain.tensors(examples)
    expected = scorer(graphs)
    with torch.device("meta"):  # where anything made without a device would land, and fail
        torch.testing.assert_close(scorer(graphs), expected)


def devices_named(export):
    with zipfile.ZipFile(export) as archive:
        # The one exception is torch's own: the lengths of a packed sequence belong on the CPU.
        names = [name for name in archive.namelist() if name.endswith(".py") and "/nn/utils/rnn" not in name]
        code = b"".join(map(archive.read, names))
    assert b"ops.prim.device(" in code
    return re.findall(rb'torch.device\("\w+"\)', code)


def test_no_part_of_an_export_names_a_device(exported, tmp_path, monkeypatch):
    assert not devices_named(exported)
    system, settings = configure("pos-qagn-late", [f"encoder={tiny.bert(tmp_path)}", "width=16"])
    system.create(settings)
    save_folder(system, tmp_path / "model")
    export_model(tmp_path / "model", tmp_path / "new.pt")
    assert not devices_named(tmp_path / "new.pt")

    monkeypatch.setattr(transformer, "follow_inputs", lambda _: None)
    export_model(tmp_path / "model", tmp_path / "old.pt")
    torch.jit.save(load_export(tmp_path / "old.pt").module, tmp_path / "loaded.pt")
    assert devices_named(tmp_path / "old.pt") and not devices_named(tmp_path / "loaded.pt")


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
