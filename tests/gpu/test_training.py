import pytest
import torch

import qagn
from qagn.errors import OutOfMemoryError
from qagn.records.progress import Progress
from qagn.systems.export import export_model
from qagn.systems.saving import WEIGHTS
from qagn.training import loop
from qagn.training.presets import configure
from qagn.training.run import train
from tests import generated
from tests.encoders import tiny
from tests.gpu import random_weights
from tests.gpu.agreement import assert_agrees_with_the_cpu

pytestmark = pytest.mark.filterwarnings("error:RNN module weights", "error:.*deterministic implementation")
CHOICES = [record | {"stated": n % 2 == 0} for n, record in enumerate(generated.questions(8, supports=3, sentences=1))]
STORIES = generated.stories(8)
LABELLED = [{"question": r["query"], "supports": r["supports"][:1]} for r in CHOICES]
SMALL = ["width=32", "node_width=32", "query_width=32", "output_widths=[32]"]
PRESETS = {
    "default": ("default", [], CHOICES),
    "gated": ("pos-qagn-early", [*SMALL, "gated=true"], CHOICES),
    "bert": ("pos-qagn-late", [*SMALL, "encoder={bert}"], CHOICES),
    "elmo": ("pos-qagn-late", [*SMALL, "encoder={elmo}"], CHOICES),
    "bidaf": ("bidaf", [], CHOICES),
    **{rule: (rule, [], CHOICES) for rule in ("random", "max-mention", "majority")},
    "reader": ("mhpgm", ["width=16", "layers=1", "answer_tokens=3", "encoder={bert}"], STORIES + CHOICES[:1]),
    "noic": (
        "mhpgm-noic",
        ["width=16", "layers=1", "answer_tokens=3", "encoder=static", "conceptnet={triples}"],
        STORIES,
    ),
    "retriever": ("retriever", [], LABELLED),
    "extractor": ("extractor", ["base={roberta}"], STORIES[1:4] + STORIES[5:]),
}


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory):
    pytest.importorskip("transformers")
    (triples := tmp_path_factory.mktemp("triples") / "triples").write_text(
        "AtLocation\tlive\ttown\nHasA\ttown\tmarket\n"
    )
    roberta = random_weights.roberta(tmp_path_factory.mktemp("roberta"), [r["supports"][0] for r in STORIES])
    encoders = {name: getattr(tiny, name)(tmp_path_factory.mktemp(name)) for name in ("bert", "elmo")}
    return encoders | {"triples": triples, "roberta": roberta}


class Steps(Progress):
    def __init__(self, after_step=lambda done: None):
        self.advance = lambda done, total=None: after_step(done)


def interrupt(_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("name", PRESETS)
def test_each_system_resumes_to_the_same_weights_and_answers(
    name, gpu, pretend, pretrained, write, tmp_path, monkeypatch
):
    preset, settings, records = PRESETS[name]
    settings = ["epochs=2", "patience=0", "batch_size=16", *(setting.format(**pretrained) for setting in settings)]
    files = [write("in.jsonl", records)]

    def trained(folder, progress):
        train(files, files, folder, *configure(preset, settings), device=torch.device(gpu), progress=progress)
        return (folder / WEIGHTS).read_bytes()

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        trained(tmp_path / "resumed", Steps(lambda done: done == 2 and interrupt(done)))
    assert trained(tmp_path / "resumed", Steps()) == trained(tmp_path / "whole", Steps())
    assert not torch.are_deterministic_algorithms_enabled()
    assert not pretend or not [fault for fault in +pretend.seen if fault.startswith("atomic")]

    export_model(tmp_path / "whole", tmp_path / "model.pt")
    for model in ("whole", "model.pt"):
        assert_agrees_with_the_cpu(tmp_path / model, gpu, records[-3:])


def test_training_learns(gpu, write, tmp_path):
    files = [write(f"{seed}.jsonl", generated.questions(n, seed, supports=4)) for seed, n in enumerate((200, 40))]
    system = configure("default", ["epochs=3", "batch_size=32"])
    train(files[:1], files[1:], tmp_path / "model", *system, device=torch.device(gpu), progress=Progress())
    records = generated.questions(100, 2, supports=4)
    rows = qagn.Predictor.load(tmp_path / "model", "cpu").predict(records)
    assert sum(row.answer == record["answer"] for row, record in zip(rows, records, strict=True)) > 80


def test_running_out_of_memory_is_a_clear_error(gpu, fill, write, tmp_path):
    files, filling = [write("in.jsonl", CHOICES)], Steps(lambda _: fill(True))
    with pytest.raises(OutOfMemoryError, match=f"{gpu} ran out of memory in training.*batch_size"):
        train(files, files, tmp_path, *configure("default", []), device=torch.device(gpu), progress=filling)
