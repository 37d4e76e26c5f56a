"""How a step computes: fast, and yet so that a run resumes to the same weights and loses no small gradients."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils.rnn import PackedSequence

from qagn.layers.int16 import int16_products


@contextlib.contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """Gradients add up in a fixed order, and not by atomics. A plugin's operation that can't do so gets a warning."""
    if device.type == "cpu" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    # The fused attention kernels keep their atomics unless every such operation is made an error.
    torch.set_deterministic_debug_mode("warn")
    try:
        with sdpa_kernel(SDPBackend.MATH):
            yield
    finally:
        torch.set_deterministic_debug_mode("default")


@contextlib.contextmanager
def mixed_precision(module: nn.Module, device: torch.device, *, enabled: bool) -> Iterator[None]:
    """bfloat16, which needs no loss scaling. Autocast would give cuDNN float16, so its layers stay in float32.

    Without it, a CPU's large products are in 16-bit integers.
    """
    on_cudnn = enabled and device.type == "cuda"
    recurrent = [part for part in module.modules() if isinstance(part, nn.RNNBase)] if on_cudnn else []
    for layer in recurrent:
        vars(layer)["forward"] = functools.partial(_in_float32, layer.forward)
    try:
        with torch.autocast(device.type, torch.bfloat16, enabled=enabled), int16_products(module, device):
            yield
    finally:
        for layer in recurrent:
            del vars(layer)["forward"]


def _in_float32(forward: Callable[..., Any], inputs: Tensor | PackedSequence, hx: Any = None) -> Any:
    if hx is not None:
        hx = hx.float() if isinstance(hx, Tensor) else tuple(state.float() for state in hx)
    with torch.autocast("cuda", enabled=False):
        return forward(inputs.float(), hx)
