"""Each interface on unusual records, and each command at two sizes."""

import subprocess

import pytest

from bench.programs import HOSTS, PREDICT, QAGN, host_command, long
from tests import generated

CYRILLIC = str.maketrans("abdefgiklmnoprstuvzABDEFGIKLMNOPRSTUVZ", "абдефгиклмнопрстувзАБДЕФГИКЛМНОПРСТУВЗ")
SIZES = {"MedHop-sized records": 400, "Cyrillic text": 1000, "A thousand candidates": 200}


def records_of(shape, count, sample):
    if shape == "Cyrillic text":
        some = [
            record
            | {"query": record["query"].translate(CYRILLIC)}
            | {field: [text.translate(CYRILLIC) for text in record[field]] for field in ("candidates", "supports")}
            for record in sample
        ]
    elif shape == "MedHop-sized records":
        some = generated.questions(20, supports=60, candidates=10, sentences=8)
    else:
        some = generated.questions(20, supports=30, candidates=1000, sentences=5)
    return [some[number % len(some)] for number in range(count)]


@pytest.mark.parametrize("share", [0, 0.1, 1])
@pytest.mark.parametrize("shape", SIZES)
def test_the_library(measure, predictor, sample, shape, share):
    records = records_of(shape, int(SIZES[shape] * share) or 1, sample)
    work = lambda: sum(1 for _ in predictor.predict(records))  # noqa: E731
    measure(shape, f"qagn.Predictor, {len(records):,} a call", work, items=len(records), rounds=1 if share == 1 else 3)


@long
@pytest.mark.parametrize("system", [host for host in HOSTS if host != "qagn-predict on a store"])
@pytest.mark.parametrize("shape", SIZES)
def test_the_hosts(measure, sample, exported, tmp_path, shape, system):
    (source := tmp_path / "in.jsonl").write_bytes(generated.jsonl(records_of(shape, SIZES[shape], sample)))
    arguments = host_command(system, exported, source)
    measure.command(shape, f"{system}, start-up included", arguments, items=SIZES[shape], rounds=1)


@pytest.mark.parametrize("count", [200, 2000])
@pytest.mark.parametrize("command", ["evaluate", "report", "mask"])
def test_the_commands(measure, input_of, tmp_path, command, count):
    source = input_of(count)
    if not (rows := source.with_suffix(".rows")).exists():
        subprocess.run([PREDICT, source, "-o", rows], check=True)
    arguments = {
        "evaluate": [rows, source],
        "report": ["predictions", rows, source, "-o", tmp_path / "page"],
        "mask": [source],
    }
    system = f"qagn {command}, {count:,} records"
    measure.command(
        "Other commands, start-up included", system, [QAGN, command, *arguments[command]], items=count, rounds=1
    )
