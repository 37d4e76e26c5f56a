"""The GPU's threads and their patience, on a stand-in for the driver. tests/gpu has those on CUDA tensors."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from qagn.errors import DeviceWarning, ModelError, OutOfMemoryError
from qagn.graph.batch import Batch
from qagn.prediction import gpu as module
from qagn.prediction.gpu import Gpu
from qagn.records.record import parse_record


@pytest.fixture
def gpu(driver, monkeypatch):
    monkeypatch.setattr(module, "PAUSE_SECONDS", 0.002)
    return Gpu(torch.device("cuda:1"))


def batch_of(*ids):
    return Batch([parse_record({"id": each, "query": "a b"}, None, 0) for each in ids])


def ids_of(batch):
    return [record.id for record in batch.records]


def test_ever_new_callers_share_lasting_threads_and_streams_and_leave_gpu_0_alone(gpu, driver):
    pairs = set()

    def attempt(batch):
        pairs.add((threading.current_thread(), torch.cuda.current_stream()))
        return [torch.cuda.current_device()]

    for _ in range(30):
        with ThreadPoolExecutor(4) as callers:
            assert list(callers.map(gpu.answer, [attempt] * 8, [batch_of(1)] * 8)) == [[1]] * 8
    assert len(pairs) == len({stream for _, stream in pairs}) <= 32 and driver.touched == {1}


def test_a_batch_that_lacked_room_beside_others_is_tried_whole_and_alone(gpu):
    running, crowd, sizes = set(), threading.Barrier(4), []

    def attempt(batch):
        running.add(name := ids_of(batch)[0])
        sizes.append(len(batch.records))
        if len(sizes) <= 4:
            crowd.wait(10)
        time.sleep(0.01)
        alone = running == {name}
        running.remove(name)
        return ids_of(batch) if alone else None

    with ThreadPoolExecutor(4) as callers:
        found = list(callers.map(gpu.answer, [attempt] * 4, [batch_of(n, -1) for n in range(4)]))
    assert found == [[n, -1] for n in range(4)] and set(sizes) == {2}


def test_a_gpu_that_is_full_for_a_moment_loses_no_record(gpu, driver):
    driver.full, tries = True, []

    def attempt(batch):
        tries.append(batch)
        failed, driver.full = driver.full, len(tries) < 10  # it empties just after a failure
        return None if failed else ids_of(batch)

    with pytest.warns(DeviceWarning, match="cuda:1 is full"):
        assert gpu.answer(attempt, batch_of(*range(8))) == list(range(8))


@pytest.mark.filterwarnings("ignore::qagn.errors.DeviceWarning")
@pytest.mark.parametrize("cause", ["other programs", "a limit on this one"])
def test_a_gpu_that_stays_full_stops_all_callers_after_one_wait(gpu, driver, monkeypatch, cause):
    monkeypatch.setattr(module, "PATIENCE_SECONDS", 0.3)
    driver.full = cause == "other programs"
    monkeypatch.setattr(torch.cuda, "get_per_process_memory_fraction", lambda _: 1.0 if driver.full else 0.01)
    started = time.monotonic()
    with ThreadPoolExecutor(16) as callers:
        futures = [callers.submit(gpu.answer, lambda _: None, batch_of(1, 2)) for _ in range(16)]
    assert all(isinstance(future.exception(), OutOfMemoryError) for future in futures)
    assert 0.3 < time.monotonic() - started < 8 * 0.3


def test_only_a_record_too_large_for_a_roomy_gpu_is_refused(gpu):
    found = gpu.answer(lambda batch: None if "huge" in ids_of(batch) else ids_of(batch), batch_of(1, "huge", 2))
    assert [getattr(outcome, "code", outcome) for outcome in found] == [1, "out_of_memory", 2]


def test_cuda_in_a_forked_child_is_a_clear_error(gpu, monkeypatch):
    monkeypatch.setattr(torch.cuda, "_is_in_bad_fork", lambda: True)
    with pytest.raises(ModelError, match="forked"):
        gpu.answer(ids_of, batch_of(1))
