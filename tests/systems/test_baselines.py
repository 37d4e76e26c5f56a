import pytest
import torch

import qagn
from qagn.records.progress import Progress
from qagn.systems.export import export_model
from qagn.training.presets import configure
from qagn.training.run import train
from tests import generated

RECORD = {"query": "country x", "candidates": ["a", "b", "c d"], "supports": ["b, b and c d", "", "a b"]}


def trained(preset, source, folder, *settings):
    train([source], [source], folder, *configure(preset, settings), device=torch.device("cpu"), progress=Progress())
    export_model(folder, folder / "model.pt")
    return qagn.Predictor.load(folder / "model.pt")


@pytest.mark.parametrize(
    ("preset", "answers"), [("max-mention", {"b"}), ("majority", {"a"}), ("random", {"a", "b", "c d"})]
)
def test_a_rule_answers_by_its_rule(preset, answers, write, tmp_path):
    source = write(
        "in.jsonl",
        [RECORD | {"query": f"country s{n}", "answer": answer, "constructed": n < 2} for n, answer in enumerate("aab")],
    )
    rows = trained(preset, source, tmp_path / "model").predict(RECORD | {"query": f"country t{n}"} for n in range(40))
    assert {row.answer for row in rows} == answers


def test_bidaf_learns_and_ignores_its_batch(write, tmp_path):
    def question(number):
        places = [f"p{(number + i) % 7}" for i in range(3)]
        supports = [f"It is near {places[1]} and {places[2]}.", f"It was born in {places[0]} then."][
            :: 1 - number % 2 * 2
        ]
        return {"query": f"birth s{number}", "candidates": sorted(places), "supports": supports, "answer": places[0]}

    records = list(map(question, range(64)))
    predictor = trained("bidaf", write("in.jsonl", records), tmp_path / "model", "learning_rate=0.01")
    rows = list(predictor.predict(records))
    assert all(row.answer == record["answer"] for row, record in zip(rows, records, strict=True))
    padded = list(predictor.predict([generated.questions(1)[0], records[0], RECORD | {"supports": []}]))
    assert padded[1].probability == pytest.approx(rows[0].probability, abs=1e-5) and padded[2].error is None
    assert next(predictor.predict([RECORD | {"supports": []}])).error is None
