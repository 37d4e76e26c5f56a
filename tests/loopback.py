"""A Dask cluster of one-thread worker processes, on loopback."""

import os
from unittest import mock

import pytest


def local_cluster(workers):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "processes": True, "dashboard_address": None}
    # Dask puts its thread and malloc settings in this process's environment, where they would slow every later program.
    with mock.patch.dict(os.environ):
        return distributed.LocalCluster(n_workers=workers, threads_per_worker=1, **options)
