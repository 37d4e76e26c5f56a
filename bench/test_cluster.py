import subprocess

from bench.programs import PREDICT, predict
from tests.loopback import local_cluster

GROUP, COUNT = "Two Dask workers, less start-up", 20_000


def test_two_workers_as_they_start_by_default(measure, input_of):
    with local_cluster(2) as cluster:
        remote = ["--scheduler", cluster.scheduler_address]
        # A first job has each worker import torch and load the model, which the peer's time leaves out too.
        subprocess.run([PREDICT, input_of(2000), "--device", "cpu", *remote], check=True, capture_output=True)
        predict(measure, GROUP, "qagn-predict --scheduler", input_of(COUNT), COUNT, *remote)


def test_one_process_on_the_same_cores(measure, input_of):
    predict(measure, GROUP, "one process with two threads", input_of(COUNT), COUNT, "--threads", 2)
