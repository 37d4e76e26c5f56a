"""`make gpu` runs these on a GPU, and `make pretend-gpu` on pretend CUDA tensors. They use no installed command."""

import contextlib
import gc
import os

import pytest
import torch

from tests.gpu import random_weights


@pytest.fixture(scope="session")
def pretend():
    """None on a real GPU."""
    if not os.environ.get("QAGN_PRETEND_CUDA"):
        yield None
        return
    from tests.gpu.pretend import PretendCuda

    (cuda := PretendCuda()).install(pytest.MonkeyPatch())
    with cuda.on_this_thread():
        yield cuda


@pytest.fixture(scope="session", autouse=True)
def gpu(pretend):
    """The last one, so that where there are several, straying to GPU 0 shows."""
    if not torch.cuda.is_available():
        pytest.skip("there is no CUDA device")
    return f"cuda:{torch.cuda.device_count() - 1}"


@pytest.fixture(autouse=True)
def nothing_strays(gpu, pretend):
    if pretend:
        pretend.seen.clear()
        pretend.touched.clear()
    yield
    if pretend:
        assert pretend.touched <= {1}
        assert not (pretend.seen["scattered LSTM weights"] or pretend.seen["float16 LSTM"])
    elif gpu != "cuda:0":
        assert not torch._C._cuda_hasPrimaryContext(0)


@pytest.fixture
def fill(gpu, pretend):
    """fill(True) leaves this process no memory on the GPU, and fill(False) gives it back."""

    def fill(full):
        if pretend:
            pretend.full = full
        else:
            torch.cuda.set_per_process_memory_fraction(0.0 if full else 1.0, torch.device(gpu))
            taken.clear()
            gc.collect()
            torch.cuda.empty_cache()
            for size in (1 << 20, 1 << 14, 1 << 9) if full else ():  # what is spare in the blocks that torch holds
                with contextlib.suppress(torch.OutOfMemoryError):
                    while True:
                        taken.append(torch.empty(size, dtype=torch.uint8, device=gpu))

    taken = []
    yield fill
    fill(False)


@pytest.fixture(scope="session")
def extractor(tmp_path_factory):
    return random_weights.extractor(tmp_path_factory.mktemp("extractor"))
