"""Pretend CUDA must notice each fault that the other tests rely on it for."""

import pytest
import torch
from torch import nn

from qagn.layers.scripting import script


@pytest.fixture(autouse=True)
def faults_are_expected(pretend, nothing_strays):
    if not pretend:
        pytest.skip("the GPU is real")
    yield
    pretend.seen.clear()
    pretend.touched.clear()


def test_it_refuses_what_cuda_would(gpu):
    x = torch.ones(2, 2, device=gpu)
    with pytest.raises(RuntimeError, match="same device"):
        script(nn.Linear(2, 2))(x)
    with pytest.raises(TypeError, match="cuda"):
        x.numpy()
    with pytest.raises(NotImplementedError, match="no CUDA kernel"):
        x.to_mkldnn()


def test_it_notes_what_a_gpu_would_do_badly(gpu, pretend):
    x = torch.ones(2, 2, device=gpu, requires_grad=True)
    script(nn.LSTM(2, 2)).to(gpu).forward__0(x[None].detach())
    with torch.cuda.device(gpu), torch.autocast("cuda", torch.bfloat16):
        nn.LSTM(2, 2).to(gpu)(x)
    x.index_select(0, torch.tensor([0, 0], device=gpu)).sum().backward()
    assert pretend.seen["scattered LSTM weights"] == pretend.seen["float16 LSTM"] == 1
    assert any(name.startswith("atomic index_add") for name in pretend.seen) and pretend.touched == {1}
    with torch.cuda.stream(torch.cuda.Stream(torch.device(gpu))):
        pass
    assert 0 in pretend.touched
