import contextlib
import json
import os
import random
import resource
import select
import signal
import subprocess
import sys
import time

import h5py
import numpy as np
import pytest

import qagn
from tests import generated
from tests.conftest import ROOT
from tests.generated import jsonl

SMALL_MODEL = ["--model", ROOT / "tests/formats/2/graph-model.pt"]  # which loads quickly


def patched(command, patch, name="patched"):
    """The real command, after some statements that shorten its waits or stand in for a failing machine."""
    program = command.folder / f"{name}-{command.path.name}"
    only = "'predict'" if command.path.name == "qagn-predict" else ""
    program.write_text(f"#!{sys.executable}\n{patch}\nfrom qagn.cli.main import main\nmain({only})\n")
    program.chmod(0o755)
    copy = type(command)(command.path.name, command.folder)
    copy.path = program
    return copy


# Small, slow chunks and constant checkpoints, so that a short job spends much of its time saving.
HURRIED = """
import signal, time, qagn.records.inputs as inputs, qagn.graph.builder as builder
import qagn.prediction.outputs as outputs, qagn.graph.store_job as building
inputs.CHUNK_RECORDS, outputs.CHECKPOINT_SECONDS, building.SHARD_SECONDS = 4, 0, 0.02
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell has its background jobs ignore it
count = builder.normalisers
builder.normalisers = lambda graphs: (time.sleep(0.01), count(graphs))[1]
"""

# Runs the job again after each kill, from a parent that has already imported torch.
RESTARTING = """
import os, torch, qagn, qagn.graph.normalisers as normalisers
torch.set_num_threads(1)
qagn.Predictor, normalisers.compiled_kernel()
while pid := os.fork():
    print(pid, flush=True)
    os.waitpid(pid, 0)
    print("killed", flush=True)
    if not os.read(0, 1):
        os._exit(0)
"""


def wait_for(condition, process):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(FileNotFoundError):
            if condition():
                return
        time.sleep(0.002)
    pytest.fail(f"the job ended or hung first: {process.stderr.read() if process.poll() is not None else ''}")


def start_and_wait_for_a_checkpoint(command, *arguments):
    state = command.folder / f"{arguments[-1]}.partial" / "qagn-state"
    before = state.read_bytes() if state.exists() else None
    process = command.start(*arguments)
    wait_for(lambda: state.read_bytes() != before, process)
    return process


def messy_records(count):
    return [
        record if number % 17 else {"id": record["id"]}
        for number, record in enumerate(generated.questions(count, supports=3))
    ]


def test_50_kills_lose_and_repeat_nothing(predict, write, tmp_path):
    hurried, records = patched(predict, HURRIED), messy_records(3000)
    arguments = [
        write("in.jsonl", records),
        "--threads",
        2,
        "--device",
        "cpu",
        "--summary",
        "summary.json",
        *SMALL_MODEL,
        "-o",
        "out.jsonl",
    ]
    generator, state = random.Random(0), tmp_path / "out.jsonl.partial/qagn-state"
    parent, saved = patched(predict, HURRIED + RESTARTING, "restarting").start(*arguments), None
    for kill in range(50):
        os.write(parent.stdin.fileno(), b"\n" * bool(kill))
        job = int(parent.stdout.readline())
        wait_for(lambda saved=saved: state.read_bytes() != saved, parent)
        time.sleep(generator.uniform(0, 0.03))
        os.kill(job, signal.SIGKILL)
        assert parent.stdout.readline() == b"killed\n" and not (tmp_path / "out.jsonl").exists()
        saved = state.read_bytes()
    assert parent.communicate()[1].count(b"resuming after") == 49
    assert "resuming after" in hurried(*arguments, status=1).err
    assert (tmp_path / "out.jsonl").read_bytes() == hurried(arguments[0], "--device", "cpu", *SMALL_MODEL, status=1).out
    assert [json.loads(line)["id"] for line in (tmp_path / "out.jsonl").open()] == [record["id"] for record in records]
    assert json.loads((tmp_path / "summary.json").read_text())["errors_by_code"] == {"missing_query": 177}
    assert not (tmp_path / "out.jsonl.partial").exists()


def test_signals_and_a_full_disk_stop_a_job_that_then_goes_on(predict, write, tmp_path):
    hurried, records = patched(predict, HURRIED), generated.questions(800, supports=3)
    arguments = [write("in.jsonl", records), "-o", write("out.jsonl", "earlier results")]
    for stop in (signal.SIGINT, signal.SIGTERM):
        process = start_and_wait_for_a_checkpoint(hurried, *arguments)
        process.send_signal(stop)
        assert b"interrupted" in process.communicate()[1] and process.returncode == 2
    full = hurried(
        *arguments, status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
    )
    assert "out.jsonl: File too large" in full.err
    assert (tmp_path / "out.jsonl").read_text() == "earlier results"
    assert "resuming after" in hurried(*arguments).err
    assert [json.loads(line)["id"] for line in (tmp_path / "out.jsonl").open()] == [record["id"] for record in records]


@pytest.mark.parametrize("change", ["input", "options", "model"])
def test_a_changed_job_starts_afresh(predict, write, tmp_path, change, exported):
    records = generated.questions(600, supports=3)
    process = start_and_wait_for_a_checkpoint(patched(predict, HURRIED), write("in.jsonl", records), "-o", "out.jsonl")
    process.kill(), process.communicate()
    if change == "input":
        write("in.jsonl", records := records[::-1])
    options = {"input": [], "options": ["--top-k", 1], "model": ["--model", exported]}[change]
    assert "starting afresh" in predict("in.jsonl", *options, "-o", "out.jsonl").err
    assert [json.loads(line)["id"] for line in (tmp_path / "out.jsonl").open()] == [record["id"] for record in records]


def test_a_killed_build_harms_nothing_and_goes_on(cli, write, tmp_path):
    hurried, records = patched(cli, HURRIED), messy_records(1000)
    cli("build", write("old.jsonl", records[1:3]), "-o", "graphs.h5")
    arguments = ["build", write("in.jsonl", records), "-o", "graphs.h5"]
    for delay in (0, 0.01, 0.025):
        process = start_and_wait_for_a_checkpoint(hurried, *arguments)
        time.sleep(delay)
        process.kill(), process.communicate()
        with qagn.GraphStore(tmp_path / "graphs.h5") as old:
            assert len(old) == 2
    full = cli(*arguments, status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000)))
    assert "graphs.h5: File too large" in full.err
    result = cli(*arguments, status=1)
    assert "resuming after" in result.err and "941 records stored, 59 refused (59 missing_query)" in result.err
    cli("build", "in.jsonl", "-o", "whole.h5", status=1)
    with h5py.File(tmp_path / "graphs.h5") as resumed, h5py.File(tmp_path / "whole.h5") as whole:
        for name in whole:
            np.testing.assert_array_equal(resumed[name], whole[name])


@pytest.mark.parametrize("command", ["predict", "build"])
def test_a_second_job_on_one_output_is_refused(cli, write, examples, tmp_path, command):
    first = cli.start(command, "-", "-o", "out")
    wait_for((tmp_path / "out.partial/qagn.lock").exists, first)
    assert "another job is writing it" in cli(command, write("in.jsonl", examples[:1]), "-o", "out", status=2).err
    first.communicate(jsonl(examples))
    assert first.returncode == 0
    made = qagn.GraphStore(tmp_path / "out") if command == "build" else (tmp_path / "out").read_bytes().splitlines()
    assert len(made) == len(examples)


@pytest.mark.parametrize("arguments", [["predict", "-o"], ["predict", "--summary"], ["build", "-o"], ["mask", "-o"]])
def test_an_output_that_is_an_input_is_refused(cli, write, examples, tmp_path, arguments):
    source = write("in.jsonl", examples)
    (tmp_path / "link").symlink_to(source)
    assert "also an input" in cli(arguments[0], source, arguments[1], "link", status=2).err
    assert source.read_bytes() == jsonl(examples)


def test_dev_stdout_and_named_pipes_work(predict, write, examples, tmp_path):
    with write("log", "earlier\n").open("ab") as log:
        predict(write("in.jsonl", examples), "-o", "/dev/stdout", stdout=log)
    assert len((tmp_path / "log").read_bytes().splitlines()) == 1 + len(examples)

    os.mkfifo(tmp_path / "in"), os.mkfifo(tmp_path / "out")
    process = predict.start("in", "-o", "out")
    with (tmp_path / "out").open("rb") as rows:
        (tmp_path / "in").write_bytes(jsonl(examples))
        assert len(rows.readlines()) == len(examples)
    process.communicate()
    assert process.returncode == 0 and (tmp_path / "out").is_fifo()


def test_a_closed_pipe_ends_the_job_quietly(predict, write):
    process = predict.start(write("in.jsonl", generated.questions(2000, supports=3)))
    process.stdout.readline()
    process.stdout.close()
    assert process.stderr.read() == b"" and process.wait() == 141


def test_a_slow_pipes_rows_come_out_as_they_are_answered(predict, examples):
    process = predict.start("-", bufsize=0)
    for record in examples:
        process.stdin.write(jsonl([record]))
        assert select.select([process.stdout], [], [], 60)[0]
        assert json.loads(process.stdout.readline())["id"] == record["id"]
    process.communicate()


def test_a_batch_that_runs_out_of_memory_is_split(predict, write):
    small_device = """
import torch
from qagn.systems.candidates.choosing import Choosing
score = Choosing.score
fits = lambda batch: len(batch.columns["node_entity"]) < 500
Choosing.score = lambda self, batch, graphs: score(self, batch, graphs) if fits(batch) else torch.empty(1 << 50)
"""
    records = generated.questions(60)
    records[20:20] = [generated.with_mentions(1000), {}]
    rows = patched(predict, small_device).rows(write("in.jsonl", records), status=1)
    assert [row.get("code") for row in rows] == [None] * 20 + ["out_of_memory", "missing_query"] + [None] * 40
    assert [row["id"] for row in rows] == [record.get("id") for record in records]


def test_a_crash_exits_2_and_leaves_a_summary(predict, write, examples, tmp_path):
    broken = patched(
        predict, "from qagn.systems.candidates.choosing import Choosing\nChoosing.score = lambda *_: 1 / 0"
    )
    arguments = [broken.path, write("in.jsonl", examples), "--summary", tmp_path / "summary.json"]
    assert subprocess.run(arguments, capture_output=True).returncode == 2
    assert json.loads((tmp_path / "summary.json").read_text())["finished"] is False


def test_progress_without_a_terminal_is_plain_lines(predict, write):
    chatty = patched(predict, "import qagn.cli.terminal as terminal\nterminal.PLAIN_LINE_SECONDS = 0")
    lines = chatty(write("in.jsonl", generated.questions(600))).err.split("\n")
    assert lines[-3] == "600 records" and all(line.isprintable() for line in lines)
