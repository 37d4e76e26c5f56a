"""The bundled model's window reader."""

import json
from pathlib import Path

import pytest
import torch

from qagn.errors import ConfigError
from qagn.layers.devices import CPU
from qagn.records.progress import Progress
from qagn.systems.saving import BUNDLED, read_weights
from qagn.training.presets import configure
from qagn.training.run import train
from recipes.reading.checks import checks
from tests import generated

STATED = [json.loads(line) for line in Path(__file__).with_name("stated.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("record", STATED, ids=lambda record: record["id"])
def test_a_plain_statement_gives_the_answer(predictor, record):
    (row,) = predictor.predict([record], explain=True)
    assert (row.answer, row.basis) == (record["answer"], "stated")
    assert row.evidence[-1].text.replace("-\n", "") == record["answer"]


def test_evidence_shows_the_mentions_that_state_it(predictor):
    supports = [
        {"title": "Velmor", "text": "Ships from Peru call here. It is a town in Peru."},
        {"title": "Ana Ruiz", "text": "A painter. She died in Ostra, but was born in Velmor."},
        {"title": "Ostra", "text": "A city in Chile."},
    ]
    record = {"query": "country_of_birth Ana Ruiz", "candidates": ["Chile", "Peru"], "supports": supports}
    (row,) = predictor.predict([record], explain=True)
    assert (row.answer, row.basis) == ("Peru", "stated")
    assert [(span.text, span.sentence) for span in row.evidence] == [
        ("Velmor", "She died in Ostra, but was born in Velmor."),
        ("Peru", "It is a town in Peru."),
    ]


def test_invented_pages_are_read_and_a_neighbours_fact_is_not_called_stated(predictor):
    for kind, least in (("one_hop", 0.8), ("two_hops", 0.75), ("silent", 0.85)):
        records = checks("tuning")[kind] + checks("final")[kind]
        rows = zip(predictor.predict(records), records, strict=True)
        hits = [row.basis != "stated" if kind == "silent" else row.answer == record["answer"] for row, record in rows]
        assert sum(hits) / len(hits) >= least, kind


def test_with_nothing_to_read_no_answer_is_sure(predictor):
    record = {"query": "country Zorvath Quill", "candidates": ["United States of America", "jazz", "JAZZ"]}
    for row in predictor.predict([record, record | {"supports": ["Porridge is a dish of oats."]}]):
        assert (row.answer, row.basis) == ("United States of America", "guessed") and row.probability < 0.9
        assert sum(entry.probability for entry in row.ranking) == pytest.approx(1, abs=1e-5)


def test_the_reader_learns_only_from_records_that_say_what_is_stated(write, tmp_path):
    def changed_parts(name, records, *settings):
        source, init = write(f"{name}.jsonl", records), BUNDLED / "default"
        model = configure(None, ["epochs=1", *settings], init)
        train([source], [source], tmp_path / name, *model, init=init, device=CPU, progress=Progress())
        before, after = read_weights(init), read_weights(tmp_path / name)
        parameters = dict(model[0].module.named_parameters())
        return {key.partition(".")[0] for key in parameters if not torch.equal(before[key], after[key])}

    plain = generated.questions(8, sentences=1)
    marked = [record | {"stated": True} for record in plain]
    assert changed_parts("plain", plain) == {"network", "arbiter"}
    assert changed_parts("marked", marked) == {"network", "arbiter", "reader"}
    assert changed_parts("alone", marked, "only=reader") == {"reader"}
    with pytest.raises(ConfigError, match='no record has "stated"'):
        changed_parts("unmarked", plain, "only=reader")
