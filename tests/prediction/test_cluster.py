"""A real scheduler and worker processes, on loopback."""

import gzip
import json
import os
import platform
import resource
import signal
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import h5py
import numpy as np
import pytest

from qagn.graph.source import open_chunks
from qagn.prediction.job import Job
from qagn.prediction.predictor import Predictor
from qagn.prediction.remote import answering_set_up, set_up_building
from tests import generated
from tests.cli.test_interruptions import patched, start_and_wait_for_a_checkpoint
from tests.loopback import local_cluster

pytest.importorskip("distributed")

SMALL_TASKS = """
import qagn.prediction.cluster as cluster, qagn.prediction.outputs as outputs
cluster._TASK_SCALE, outputs.CHECKPOINT_SECONDS = 1 / 64, 0
"""


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, cluster.get_client() as client:
        yield client


@pytest.fixture
def source(write):
    lines = generated.jsonl(generated.questions(600, supports=3)).splitlines(keepends=True)
    lines[7], lines[300], lines[500] = b"\n", b'{"id": "cut", "query": "a\n', b"junk\r\n"
    return write("in.jsonl", b"".join(lines))


def assert_alike(rows, expected):
    assert [row | {"probability": 0, "ranking": 0} for row in rows] == [
        row | {"probability": 0, "ranking": 0} for row in expected
    ]
    assert [r.get("probability", 0) for r in rows] == pytest.approx(
        [r.get("probability", 0) for r in expected], abs=1e-4
    )


def test_every_kind_of_input_gives_the_rows_and_the_store_of_one_machine(
    client, cli, write, source, exported, tmp_path
):
    cli, remote = patched(cli, SMALL_TASKS), ["--scheduler", client.scheduler.address]
    cli("build", "in.jsonl", "-o", "here.h5", status=1)
    cli("build", "in.jsonl", "-o", "there.h5", *remote, status=1)
    with h5py.File(tmp_path / "here.h5") as here, h5py.File(tmp_path / "there.h5") as there:
        assert list(here) == list(there) and all(np.array_equal(here[name], there[name]) for name in here)
    write("in.gz", gzip.compress(source.read_bytes()))
    arguments = ["predict", "in.jsonl", "in.gz", "there.h5", "--keep", "answer", "--model", exported]
    assert_alike(cli.rows(*arguments, *remote, status=1), cli.rows(*arguments, status=1))


def test_a_worker_that_lacks_the_file_is_sent_its_records(client, predict, source):
    elsewhere = SMALL_TASKS + "cluster.SharedFile.at = classmethod(lambda cls, path: cls(str(path), (0, 0)))"
    rows = patched(predict, elsewhere).rows(source, "--scheduler", client.scheduler.address, status=1)
    assert_alike(rows, predict.rows(source, status=1))


def test_killing_the_client_and_then_a_worker_loses_nothing(client, predict, source, tmp_path):
    slow = (
        "\nimport time\nwrite = outputs.Output.write\noutputs.Output.write = lambda *a: (time.sleep(0.05), write(*a))"
    )
    arguments = [source, "--scheduler", client.scheduler.address, "-o", "out.jsonl"]
    for victim in ("client", "worker"):
        process = start_and_wait_for_a_checkpoint(patched(predict, SMALL_TASKS + slow), *arguments)
        os.kill(process.pid if victim == "client" else min(client.run(os.getpid).values()), signal.SIGKILL)
        errors = process.communicate(timeout=200)[1].decode()
    assert process.returncode == 1 and "resuming after" in errors, errors
    assert_alike(list(map(json.loads, (tmp_path / "out.jsonl").open())), predict.rows(source, status=1))


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the settings are glibc's")
def test_a_worker_keeps_the_memory_that_a_batch_frees(client):
    def page_faults():
        set_up_building(None, "cpu", "auto")
        counts = []
        for _ in range(2):
            bytearray(b"x") * (2 << 20)
            counts.append(resource.getrusage(resource.RUSAGE_THREAD).ru_minflt)
        return counts[1] - counts[0]

    assert client.submit(page_faults).result() < 100


def test_a_worker_loads_a_model_again_only_when_it_or_its_corpus_has_changed(write):
    corpus = write("corpus.jsonl", [{"title": "Orvale", "text": "Orvale is a town in Portugal."}])
    source = write("in.jsonl", [{"query": "country Orvale", "candidates": ["Portugal", "Spain"]}])
    loading = {"device": "cpu", "precision": "auto", "corpus": corpus, "facts": None, "plugin": None}

    def job():
        work = answering_set_up("default", loading, Job(inputs=[source]))()
        with ThreadPoolExecutor(1) as thread:  # the work limits its thread to one core for good
            return json.loads(thread.submit(work, next(open_chunks([source]))).result().rows)["answer"]

    with mock.patch.object(Predictor, "load", side_effect=Predictor.load) as load:
        assert (job(), job(), load.call_count) == ("Portugal", "Portugal", 1)
        write("corpus.jsonl", [{"title": "Orvale", "text": "Orvale is a town in Spain."}])
        assert (job(), load.call_count) == ("Spain", 2)


def test_a_bad_address_is_one_clear_message(predict, source):
    assert "no Dask scheduler answers" in predict(source, "--scheduler", "nonsense://127.0.0.1", status=2).err
