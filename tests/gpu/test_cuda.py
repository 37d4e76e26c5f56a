"""Needs a card, and no installed command or network: `make gpu` runs it."""

import pytest
import torch

import qagn
from qagn.cli.main import run
from qagn.systems.export import export_model
from qagn.systems.saving import locate
from tests import generated, plain

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def test_the_card_agrees_with_the_cpu_and_with_itself(predictor, examples):
    records = [
        *examples,
        generated.with_mentions(20_000),
        {"query": "a", "candidates": ["b"]},
        *generated.questions(3000),
    ]
    on_card = qagn.Predictor.load(device="cuda")
    rows = list(on_card.predict(records))
    assert rows == list(on_card.predict(records))
    assert [r.probability for r in rows] == pytest.approx([r.probability for r in predictor.predict(records)], abs=1e-3)


def test_an_export_loads_onto_the_card(examples, tmp_path):
    export_model(locate("default"), tmp_path / "model.pt")
    graphs = plain.tensors(examples)
    found = torch.jit.load(tmp_path / "model.pt", map_location="cuda")({name: t.cuda() for name, t in graphs.items()})
    torch.testing.assert_close(found.cpu(), torch.jit.load(tmp_path / "model.pt")(graphs), atol=1e-3, rtol=0)


def test_training_on_the_card_learns(write, tmp_path):
    files = [str(write(f"{seed}.jsonl", generated.questions(300, seed, supports=4))) for seed in range(2)]
    assert (
        run(
            [
                "train",
                files[0],
                "--valid",
                files[1],
                "--device",
                "cuda",
                "--set",
                "batch_size=16",
                "-o",
                f"{tmp_path}/m",
            ]
        )
        == 0
    )
    records = generated.questions(100, 2, supports=4)
    rows = qagn.Predictor.load(tmp_path / "m", "cpu").predict(records)
    assert sum(row.answer == record["answer"] for row, record in zip(rows, records, strict=True)) > 80
