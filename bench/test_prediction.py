import json
import subprocess
import sys

import pytest

import qagn
from bench.programs import END_TO_END, HOSTS, PREDICT, SHARED, host_command, predict

LARGE = 20_000


def test_yardstick(measure, input_of):
    if not (yardstick := SHARED / "tools/yardstick.py").exists():
        pytest.skip("../shared/tools/yardstick.py is absent")
    source = input_of(LARGE)
    rate = measure.benchmark.pedantic(lambda: float(subprocess.check_output([sys.executable, yardstick, source])))
    measure.record(END_TO_END, "yardstick", 2400 / rate, 2400, None)


@pytest.mark.parametrize("options", [[], ["--threads", "1"], ["--explain"]], ids=" ".join)
def test_the_command(measure, input_of, options):
    predict(
        measure,
        END_TO_END,
        " ".join(["qagn-predict", *options]),
        input_of(LARGE),
        LARGE,
        *options,
        rounds=1 if options else 2,
    )


def test_the_command_on_a_small_file(measure, input_of):
    predict(measure, END_TO_END, "qagn-predict, 200 records", input_of(200), 200)


def test_the_library(measure, input_of):
    predictor, source = qagn.Predictor.load(device="cpu"), input_of(5000)

    def work():
        with source.open("rb") as lines:
            assert sum(1 for _ in predictor.predict(map(json.loads, lines))) == 5000

    measure(END_TO_END, "qagn.Predictor", work, items=5000, rounds=2)


def test_one_record_when_warm(measure, sample):
    predictor = qagn.Predictor.load(device="cpu")
    measure(
        "One record a call", "qagn.Predictor", lambda: [next(predictor.predict([r])) for r in sample], items=len(sample)
    )


@pytest.mark.parametrize("system", ["qagn-predict", "import torch"])
def test_cold_start(measure, input_of, system):
    arguments = [PREDICT, input_of(1)] if system == "qagn-predict" else [sys.executable, "-c", system]
    measure.command("One record from a cold start", system, arguments, items=1, rounds=4)


@pytest.mark.parametrize("system", HOSTS)
def test_hosts(measure, input_of, exported, system):
    arguments = host_command(system, exported, input_of(10_000))
    measure.command("The exported model, start-up included", system, arguments, items=10_000, rounds=1)
