"""docs/extending.md, run as it is printed."""

import json
import subprocess
import sys

import pytest
import torch

import qagn
from qagn.errors import ConfigError, ModelError
from qagn.records.progress import Progress
from qagn.systems.catalogue import load_plugin
from qagn.systems.export import export_model
from qagn.training.presets import configure
from qagn.training.run import train
from tests import generated
from tests.test_docs import blocks, run_page

UNSCRIPTABLE = """
class Plain(nn.Linear):
    def forward(self, h, *edges):
        return super().forward(h)

class Eager(qagn.GraphSystem, kind="eager"):
    def layer(self):
        return qagn.OnEdges(Plain(self.config.width, self.config.width))
"""


@pytest.fixture
def plugin(write):
    for seed, name in enumerate(["train", "valid", "test"]):
        write(f"{name}.jsonl", generated.questions(40 if seed else 400, seed, supports=4, sentences=1))
    return write("mine.py", "\n".join([*blocks("docs/extending.md", "python"), UNSCRIPTABLE]))


def trained(plugin, preset, *settings):
    load_plugin(plugin)
    folder = plugin.parent
    files = [folder / "train.jsonl"], [folder / "valid.jsonl"], folder / preset
    train(*files, *configure(preset, settings), overwrite=True, device=torch.device("cpu"), progress=Progress())
    return folder / preset


def accuracy(model):
    records = generated.questions(40, 2, supports=4, sentences=1)
    rows = qagn.Predictor.load(model, "cpu").predict(records)
    return sum(row.answer == record["answer"] for row, record in zip(rows, records, strict=True)) / 40


def test_a_layer_of_ones_own_is_trained_scored_and_exported(plugin, tmp_path):
    assert float(run_page("docs/extending.md", tmp_path).split()[1].rstrip("%")) > 80
    program = """
import json, qagn
rows = qagn.Predictor.load("attentive.pt").predict(map(json.loads, open("test.jsonl")))
print(json.dumps([row.answer for row in rows]))
qagn.Predictor.load("attentive")"""
    without_plugin = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert json.loads(without_plugin.stdout) == [
        json.loads(row)["answer"] for row in (tmp_path / "answers.jsonl").open()
    ]
    assert "of the kind 'attentive'" in without_plugin.stderr and "--plugin" in without_plugin.stderr


def test_a_network_of_ones_own_learns_and_has_only_its_own_settings(plugin, tmp_path):
    export_model(trained(plugin, "best-mention", "hidden=8", "learning_rate=0.05"), tmp_path / "model.pt")
    assert accuracy(tmp_path / "model.pt") > 0.8
    with pytest.raises(ConfigError, match="--set layers=1: best-mention takes"):
        configure("best-mention", ["layers=1"])


def test_a_whole_system_of_ones_own_learns(plugin, write, tmp_path):
    record = {"query": "a b", "candidates": ["x", "y"], "supports": ["x x x y"]}
    for answer in "xy":
        write("train.jsonl", [record | {"answer": answer}] * 64), write("valid.jsonl", [record | {"answer": answer}])
        model = trained(plugin, "counting", "learning_rate=0.5")
        assert next(qagn.Predictor.load(model).predict([record])).answer == answer
    with pytest.raises(ModelError, match="'counting' can't be exported"):
        export_model(model, tmp_path / "model.pt")


def test_a_layer_that_does_not_script_still_answers(plugin, tmp_path):
    model = trained(plugin, "eager", "epochs=3")
    assert accuracy(model) > 0.8
    with pytest.raises(ConfigError, match="TorchScript can't compile"):
        export_model(model, tmp_path / "model.pt")


def test_a_folder_cannot_name_code_to_run(write, tmp_path, monkeypatch):
    write("model/planted.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.syspath_prepend(tmp_path / "model")
    write("model/config.json", json.dumps({"format_version": 2, "architecture": {"system": "planted"}}))
    with pytest.raises(ModelError, match="of the kind 'planted'"):
        qagn.Predictor.load(tmp_path / "model")
    assert not (tmp_path / "ran").exists()


def test_a_plugin_cannot_replace_a_system_of_qagns(write):
    with pytest.raises(ConfigError, match="'bidaf' is one of qagn's own"):
        load_plugin(write("mine.py", "import qagn\nclass Mine(qagn.System, kind='bidaf'): pass"))
    assert configure("bidaf", [])[0].config.width == 30
