"""The programs that the benchmarks time."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from qagn.layers.dense import has_bfloat16
from qagn.layers.devices import CPU

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
PREDICT, QAGN = (Path(sys.executable).with_name(name) for name in ("qagn-predict", "qagn"))
END_TO_END = "JSON in to rows out, less start-up"
FLOATS = "bfloat16" if has_bfloat16(CPU) else "float32"  # the fastest that this processor has
LONG = bool(os.environ.get("LONG_BENCHMARKS"))
long = pytest.mark.skipif(not LONG, reason="it is slow; set LONG_BENCHMARKS=1")
HOSTS = ["qagn-predict on JSON", "qagn-embed on JSON", "qagn-predict on a store", "qagn's Python host on a store"]


def predict(measure, group, system, source, count, *options, rounds=2):
    summary = source.with_suffix(".summary")
    arguments = [PREDICT, source, "--device", "cpu", "--summary", summary, *options]
    measure.command(
        group, system, arguments, items=count, rounds=rounds, seconds=lambda: json.loads(summary.read_text())["seconds"]
    )


def host_command(system, exported, source):
    if "store" in system:
        if not source.with_suffix(".h5").exists():
            subprocess.run([QAGN, "build", source, "-o", source.with_suffix(".h5")], check=True)
        source = source.with_suffix(".h5")
    if "embed" in system:
        if not (ROOT / "build/qagn-embed").exists():
            pytest.skip("the C++ host isn't built; run `make embed`")
        return [ROOT / "build/qagn-embed", exported, source]
    program = [PREDICT, "--model"] if "predict" in system else [sys.executable, ROOT / "export/python/host.py"]
    return [*program, exported, source]


def needs_download(name, revision, model):
    pytest.importorskip("transformers")
    if not pytest.importorskip("huggingface_hub").try_to_load_from_cache(name, "model.safetensors", revision=revision):
        pytest.skip(f"{name} isn't downloaded; run `qagn-predict --model {model}` once")
