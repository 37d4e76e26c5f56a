import pytest

from bench.programs import predict
from tests.loopback import local_cluster


@pytest.mark.parametrize("workers", [1, 2])
def test_one_thread_workers(measure, input_of, workers):
    """The first round lets the workers import torch."""
    with local_cluster(workers) as cluster:
        system = "one worker" if workers == 1 else "qagn, two workers"
        predict(
            measure, "On a Dask cluster", system, input_of(20_000), 20_000, "--scheduler", cluster.scheduler_address
        )
