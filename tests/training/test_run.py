import json

import numpy as np
import pytest
import torch

import qagn
from qagn.corpus.facts import Fact
from qagn.errors import ConfigError
from qagn.graph.builder import build_batches
from qagn.layers.statistics import AnswerStatistics
from qagn.records.progress import Progress
from qagn.records.record import parse_record
from qagn.systems.candidates.counting import add_counts, own_counts
from qagn.systems.candidates.labels import labelled
from qagn.systems.saving import WEIGHTS, load_folder
from qagn.training import loop
from qagn.training.presets import configure
from qagn.training.run import train
from tests import generated


@pytest.fixture
def files(write):
    return write("train.jsonl", generated.questions(200, supports=4)), write(
        "valid.jsonl", generated.questions(40, 1, supports=4)
    )


def run(files, folder, *settings, progress=None):
    config = configure("default", ["epochs=2", "batch_size=32", *settings])
    return train([files[0]], [files[1]], folder, *config, device=torch.device("cpu"), progress=progress or Progress())


def test_the_commands_train_export_predict_and_evaluate(cli, write, files, tmp_path):
    cli("build", files[0], "-o", "train.h5")
    unusable = write(
        "more.jsonl", [{"query": "a b", "candidates": ["x"]}, {"query": "a b", "candidates": ["x"], "answer": "y"}, {}]
    )
    result = cli(
        "train",
        "train.h5",
        unusable,
        "--valid",
        files[1],
        "--set",
        "epochs=4",
        "--set",
        "batch_size=16",
        "-o",
        "model",
        status=1,
    )
    assert "200 questions, 3 refused (1 answer_not_offered, 1 missing_query, 1 no_answer)" in result.err
    assert sorted(path.suffix for path in (tmp_path / "model").iterdir()) == [
        ".json",
        ".jsonl",
        ".safetensors",
        ".safetensors",
    ]
    assert json.loads((tmp_path / "model/config.json").read_text())["training"]["batch_size"] == 16
    assert [json.loads(line)["epoch"] for line in (tmp_path / "model/metrics.jsonl").open()] == [1, 2, 3, 4]

    cli("export", "model", "-o", "model.pt")
    test = write("test.jsonl", generated.questions(60, 2, supports=4) + generated.questions(5, supports=4))
    cli("predict", test, "--model", "model.pt", "-o", "rows.jsonl")
    scores = json.loads(cli("evaluate", "rows.jsonl", test, "--json").out)
    assert scores["seen_in_training"] == 5 and scores["unseen"]["accuracy"] > 0.8


def test_a_seed_fixes_the_weights_and_a_stopped_run_resumes_to_the_same(files, tmp_path, monkeypatch):
    class Stopper(Progress):
        def __init__(self, at):
            self.at, self.steps = at, []

        def advance(self, done, total=None):
            self.steps.append(done)
            if done == self.at:
                raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    run(files, tmp_path / "whole")
    run(files, tmp_path / "other", "seed=1")
    with pytest.raises(KeyboardInterrupt):
        run(files, tmp_path / "resumed", progress=Stopper(10))
    run(files, tmp_path / "resumed", progress=(rest := Stopper(None)))
    whole, other, resumed = ((tmp_path / name / WEIGHTS).read_bytes() for name in ("whole", "other", "resumed"))
    assert whole == resumed != other and rest.steps[0] == 10


def test_training_stops_when_validation_stops_improving(files, tmp_path):
    assert len(run(files, tmp_path / "model", "epochs=9", "patience=2", "learning_rate=0").metrics) == 3


def test_init_goes_on_from_a_model_and_counts_no_question_twice(cli, files, tmp_path):
    run(files, tmp_path / "first")
    cli(
        "train",
        files[0],
        "--valid",
        files[1],
        "--init",
        "first",
        "--set",
        "epochs=1",
        "--set",
        "only=recall",
        "-o",
        "second",
    )
    first, second = (load_folder(tmp_path / name).module.network for name in ("first", "second"))
    assert torch.equal(first.rgcn.doc.weight, second.rgcn.doc.weight)
    assert not torch.equal(first.recall.hidden.weight, second.recall.hidden.weight)
    assert torch.equal(first.recall.statistics.counts, second.recall.statistics.counts)


def test_a_questions_statistics_are_those_of_all_the_others():
    names = ["red lake", "red hill", "blue lake", "hill"]
    generator = np.random.default_rng(0)
    records = [{"query": f"r s{i}", "candidates": list(generator.permutation(names)[:3])} for i in range(12)]
    records = [record | {"answer": record["candidates"][0], "constructed": i == 0} for i, record in enumerate(records)]
    facts = [Fact("s0", "r", records[0]["answer"]), Fact("t", "r", "hill")]
    graphs = labelled(next(build_batches([parse_record(record, None, 0) for record in records])), pytest.fail)
    add_counts(everything := AnswerStatistics(), [graphs], facts)
    for index in range(len(records)):
        one = graphs.slice(index, index + 1)
        add_counts(others := AnswerStatistics(), [graphs.take(np.delete(np.arange(12), index))], facts[index == 0 :])
        keys = torch.from_numpy(one["name_keys"])
        torch.testing.assert_close(everything(keys, torch.from_numpy(own_counts(one)))[:-1], others(keys, None)[:-1])


@pytest.mark.parametrize("setting", ["depth=3", "width", "width=0", "positions=middle", "dropout=a"])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ConfigError, match=setting.partition("=")[0]):
        configure("default", [setting])


def test_the_default_model_is_small_and_accurate(data):
    from qagn.systems.saving import BUNDLED

    records = [json.loads(line) for line in (data / "wikihop/valid.jsonl").open("rb")]
    rows = list(qagn.Predictor.load().predict(records))
    assert not any(row.seen_in_training for row in rows)
    assert np.mean([row.answer == record["answer"] for row, record in zip(rows, records, strict=True)]) >= 0.57
    assert sum(file.stat().st_size for file in (BUNDLED / "default").iterdir()) <= 21e6
