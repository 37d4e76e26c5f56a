import json
import subprocess
import sys

import pytest

import qagn
from bench.programs import END_TO_END, HOSTS, PREDICT, SHARED, host_command, predict
from qagn.systems.saving import BUNDLED, read_weights, save_folder
from qagn.training.presets import configure

LARGE, MEDIUM = 20_000, 4000


def test_yardstick(measure, input_of):
    if not (yardstick := SHARED / "tools/yardstick.py").exists():
        pytest.skip("../shared/tools/yardstick.py is absent")
    source = input_of(MEDIUM)
    rate = measure.benchmark.pedantic(lambda: float(subprocess.check_output([sys.executable, yardstick, source])))
    measure.record(END_TO_END, "yardstick", 2400 / rate, 2400, None)


def test_the_command(measure, input_of):
    predict(measure, END_TO_END, "qagn-predict", input_of(LARGE), LARGE)


@pytest.mark.parametrize("options", [["--threads", "1"], ["--explain"]], ids=" ".join)
def test_the_commands_options(measure, input_of, options):
    predict(measure, END_TO_END, " ".join(["qagn-predict", *options]), input_of(MEDIUM), MEDIUM, *options, rounds=1)


def test_the_command_with_the_yardsticks_layers(measure, input_of, tmp_path):
    """`default` with three layers of width 128. The weights that change shape are random: it only keeps time."""
    system, settings = configure("default", ["layers=3", "width=128"])
    system.create(settings)
    new, bundled = system.module.state_dict(), read_weights(BUNDLED / "default")
    reshaped = {name for name, weight in system.module.named_parameters() if weight.shape != bundled[name].shape}
    system.restore(bundled | {name: new[name] for name in reshaped})
    save_folder(system, tmp_path)
    name = "qagn-predict, three layers of width 128"
    predict(measure, END_TO_END, name, input_of(MEDIUM), MEDIUM, "--model", tmp_path, rounds=1)


def test_the_command_on_a_small_file(measure, input_of):
    predict(measure, END_TO_END, "qagn-predict, 200 records", input_of(200), 200, rounds=3)


def test_the_library(measure, predictor, input_of):
    def work():
        with input_of(MEDIUM).open("rb") as lines:
            assert sum(1 for _ in predictor.predict(map(json.loads, lines))) == MEDIUM

    measure(END_TO_END, "qagn.Predictor", work, items=MEDIUM, rounds=1)


@pytest.mark.parametrize("system", ["qagn.Predictor, one record a call", "all in one call"])
def test_one_record_when_warm(measure, sample, system):
    predictor = qagn.Predictor.load(device="cpu", threads=1)
    calls = [sample * 5] if system == "all in one call" else [[record] for record in sample]
    work = lambda: [list(predictor.predict(records)) for records in calls]  # noqa: E731
    measure("Warm calls, one thread", system, work, items=sum(map(len, calls)), rounds=2)


@pytest.mark.parametrize("system", ["qagn-predict", "import torch"])
def test_cold_start(measure, input_of, system):
    arguments = [PREDICT, input_of(1)] if system == "qagn-predict" else [sys.executable, "-c", system]
    measure.command("One record from a cold start", system, arguments, items=1, rounds=2)


@pytest.mark.parametrize("system", HOSTS)
def test_hosts(measure, input_of, exported, system):
    arguments = host_command(system, exported, input_of(MEDIUM))
    measure.command("The exported model, start-up included", system, arguments, items=MEDIUM, rounds=1)
