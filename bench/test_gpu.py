import json

import pytest
import torch

from bench.test_models import layer_work
from qagn.cli.main import run

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def test_end_to_end(measure, input_of, tmp_path):
    arguments = [
        str(input_of(100_000)),
        "--device",
        "cuda",
        "-o",
        f"{tmp_path}/out",
        "--summary",
        f"{tmp_path}/summary",
    ]
    assert measure.benchmark.pedantic(lambda: run(arguments, only="predict"), rounds=2) == 0
    seconds = json.loads((tmp_path / "summary").read_text())["seconds"]
    measure.record("GPU: JSON in to rows out", "qagn-predict", seconds, 100_000, torch.cuda.max_memory_allocated())


@pytest.mark.parametrize("system", ["qagn", "PyG"])
def test_three_layers(measure, sample, system):
    if system == "PyG":
        pytest.importorskip("torch_geometric")
    work = layer_work(sample, system, 128, torch.device("cuda"), size=1024)
    measure("GPU: three R-GCN layers, width 128", system, work, items=4096, rounds=10)
