"""The manual's programs run as they are printed."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests import generated
from tests.conftest import ROOT, SCRIPTS

LAYERS = [
    "records",
    "graph",
    "commonsense",
    "encoders",
    "models",
    "corpus",
    "prediction",
    "evaluation",
    "training",
    "experiments",
    "cli",
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_python_examples_run(cli, write, tmp_path):
    cli("build", write("questions.jsonl", generated.questions(8)), "--encoder", "static", "-o", "graphs.h5")
    pages = ["README.md", "docs/predicting.md", "docs/graph.md", "docs/store.md", "docs/training.md"]
    program = "\n".join(block for page in pages for block in blocks(page, "python"))
    output = subprocess.run([sys.executable, write("docs.py", program)], cwd=tmp_path, capture_output=True, text=True)
    assert output.returncode == 0, output.stderr
    losses = [float(line.split()[1]) for line in output.stdout.splitlines()[-5:]]
    assert output.stdout.startswith("Portugal") and losses[-1] < losses[0]


def test_the_official_files_lead_to_predictions(write, tmp_path):
    (tmp_path / "qangaroo").mkdir()
    for seed, name in enumerate(["wikihop/train", "wikihop/dev", "wikihop/dev.masked", "medhop/dev"]):
        write(f"qangaroo/{name}.json", json.dumps(generated.questions(40, seed, supports=3), indent=1))
    (commands,) = blocks("docs/training.md", "sh")
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    output = subprocess.run(["sh", "-ec", commands], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "n = 40" in output.stdout, output.stderr
    assert len((tmp_path / "others.jsonl").read_bytes().splitlines()) == 80


def test_the_layout_page_lists_every_dataset(cli, write, examples, tmp_path):
    h5py = pytest.importorskip("h5py")
    cli("build", write("in.jsonl", examples), "-o", "graphs.h5")
    page = (ROOT / "docs/store.md").read_text("utf-8")
    with h5py.File(tmp_path / "graphs.h5") as store:
        assert [name for name in store if f"`{name}`" not in page and not name.endswith("_offsets")] == []


def test_imports_point_up_the_layers():
    for place, layer in enumerate(LAYERS):
        for file in (ROOT / "qagn" / layer).glob("*.py"):
            assert not set(re.findall(r"from qagn\.(\w+)", file.read_text("utf-8"))) & set(LAYERS[place + 1 :]), file
