import os
from unittest import mock

import pytest

from bench.programs import predict


@pytest.mark.parametrize("workers", [1, 2])
def test_one_thread_workers(measure, input_of, workers):
    """The first round lets the workers import torch."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "processes": True, "dashboard_address": None, "memory_limit": 0}
    # Dask puts its thread and malloc settings in this process's environment, where they would slow every later program.
    with mock.patch.dict(os.environ):
        cluster = distributed.LocalCluster(n_workers=workers, threads_per_worker=1, **options)
    with cluster:
        system = "one worker" if workers == 1 else "qagn, two workers"
        predict(
            measure, "On a Dask cluster", system, input_of(20_000), 20_000, "--scheduler", cluster.scheduler_address
        )
