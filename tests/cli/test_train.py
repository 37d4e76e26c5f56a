"""What `qagn train` and `qagn export` refuse, and the files that they must leave alone."""

import json
import subprocess
import sys

import pytest
import torch

import qagn
from qagn.corpus.facts import Fact
from qagn.layers.statistics import FACTS, AnswerStatistics
from qagn.systems.candidates.counting import add_counts
from tests import generated
from tests.conftest import ROOT

# One process for many commands, as each would spend seconds loading torch.
MANY_COMMANDS = """
import contextlib, io, json, sys
from qagn.cli.main import run
for command in sys.argv[1:]:
    with contextlib.redirect_stderr(io.StringIO()) as errors:
        print(json.dumps([run(command.split()), errors.getvalue()]))
"""
TRAIN = "train in.jsonl --valid in.jsonl --set epochs=1"


@pytest.fixture
def commands(write, tmp_path):
    write("in.jsonl", generated.questions(8, supports=3))

    def commands(*lines):
        output = subprocess.check_output([sys.executable, "-c", MANY_COMMANDS, *lines], cwd=tmp_path)
        return list(map(json.loads, output.splitlines()))

    return commands


def test_nothing_that_a_command_is_given_is_ignored(commands, write, tmp_path):
    write("facts.csv", "subject,relation,object\na,b,c\n")
    reader = ROOT / "tests/formats/1/reader"
    refusals = {
        "--preset bidaf --set encoder=no/such": "--set encoder=no/such: bidaf takes",
        "--preset random --set width=8": "--set width=8: random takes",
        "--set beam=2": "--set beam=2: default takes",
        "--preset mhpgm --init default": "--init default is another sort of model",
        "--preset entity-rgcn --init default": "--init default is another sort of model",
        "--init accurate": "has no weights to train",
        "--init default --set width=64": "don't fit the new sizes",
        "--init default --set encoder=other": "--init keeps the encoder",
        f"--init {reader} --set numberbatch=facts.csv": "--init keeps the numberbatch",
        "--preset mhpgm --set conceptnet=facts.csv": "has no commonsense",
        "--preset bidaf --facts facts.csv": "keeps no answer statistics",
    }
    results = commands(*(f"{TRAIN} -o model {options}" for options in refusals))
    for (status, errors), message in zip(results, refusals.values(), strict=True):
        assert status == 2 and message in errors
    assert not (tmp_path / "model").exists()


def test_training_and_export_destroy_nothing(cli, commands, write, tmp_path):
    others = [write(f"{name}.d/{name}", "{}") for name in ("config.json", "weights.safetensors", "metrics.jsonl")]
    cli(*TRAIN.split(), "-o", "model", "--threads", 1)
    before = {file: file.read_bytes() for file in [*others, *(tmp_path / "model").iterdir()]}
    again, changed, *refused = commands(
        f"{TRAIN} -o model",
        f"{TRAIN} -o model --seed 1",
        *(f"{TRAIN} -o {other.parent} --overwrite" for other in others),
        *(f"export model -o model/{name}" for name in ("config.json", "metrics.jsonl", "words.safetensors")),
    )
    assert again[0] == 0 and "this command has finished" in again[1]
    assert changed[0] == 2 and "add --overwrite" in changed[1]
    assert [status for status, _ in refused] == [2] * 6 and "is no part of a model" in refused[0][1]
    assert before == {file: file.read_bytes() for file in before}

    assert commands(f"{TRAIN} -o model --preset majority --overwrite")[0][0] == 0
    assert qagn.Predictor.load(tmp_path / "model").system.model.kind == "majority"
    assert not (tmp_path / "model/words.safetensors").exists()


def test_a_question_is_seen_only_with_its_own_relation(commands, write, predict):
    born = {"query": "place_of_birth ann", "candidates": ["a", "b"], "supports": ["Ann: a, b"], "answer": "a"}
    write("in.jsonl", [born])
    commands(f"{TRAIN} -o model", "export model -o model.pt")
    source = write("test.jsonl", [born, born | {"query": "place_of_death ann"}])
    outputs = [predict.rows(source, "--model", "model")]
    if (host := ROOT / "build/qagn-embed").exists():
        outputs.append(
            map(json.loads, subprocess.check_output([host, source.parent / "model.pt", source]).splitlines())
        )
    for rows in outputs:
        assert [row.get("seen_in_training") for row in rows] == [True, None]


@pytest.mark.parametrize("listed", [True, False])
def test_facts_that_a_model_has_counted_are_not_counted_again(listed):
    facts = [Fact("a", "country", "Spain"), Fact("b", "country", "Spain")]
    add_counts(statistics := AnswerStatistics(), [], facts)
    if not listed:  # as in a model of format 1
        statistics.counted_facts = torch.zeros(0, dtype=torch.int64)
    add_counts(statistics, [], facts)
    assert statistics.counts[:, FACTS].max() == 2
    add_counts(statistics, [], [*facts, Fact("c", "country", "Spain")])
    assert statistics.counts[:, FACTS].max() == 3
