"""Where a model runs."""

import contextlib
import re
import threading
from typing import Any

import torch
from torch import Tensor

from qagn.errors import ModelError
from qagn.graph.columns import Array

CPU = torch.device("cpu")


def resolve_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if not re.fullmatch(r"cpu|cuda(:\d{1,2})?", name):
        raise ModelError(f"{name!r} is no device; expected auto, cpu, cuda or cuda:N")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= (cards := torch.cuda.device_count()):
        found = f"torch sees {cards} CUDA device(s)" if torch.version.cuda else "this torch was built without CUDA"
        raise ModelError(f"can't use {name}: {found}; use --device cpu")
    return device


class Streams:
    """A CUDA stream for each thread, so that one thread's copies and waits overlap with the others' kernels."""

    def __init__(self, device: torch.device) -> None:
        self._device, self._threads = device, threading.local()
        self._require_usable()

    def own(self) -> contextlib.AbstractContextManager[Any]:
        if self._device.type == "cpu":
            return contextlib.nullcontext()
        self._require_usable()
        if not hasattr(self._threads, "stream"):
            self._threads.stream = torch.cuda.Stream(self._device)
            self._threads.stream.wait_stream(torch.cuda.default_stream(self._device))  # the weights' copy
        return torch.cuda.stream(self._threads.stream)

    def _require_usable(self) -> None:
        if self._device.type == "cuda" and torch.cuda._is_in_bad_fork():
            raise ModelError(
                "CUDA can't be used in a process forked from one that has used it; "
                'start the workers with multiprocessing.get_context("spawn")'
            )


def to_device(columns: dict[str, Array], device: torch.device) -> dict[str, Tensor]:
    """To a GPU, all the columns go in one pinned, asynchronous copy."""
    tensors = {name: torch.from_numpy(values) for name, values in columns.items()}
    return tensors if device.type == "cpu" else copy_packed(tensors, device)


def copy_packed(tensors: dict[str, Tensor], device: torch.device) -> dict[str, Tensor]:
    sizes = [-(-tensor.nbytes // 16) * 16 for tensor in tensors.values()]  # keeps each aligned

    def views(buffer: Tensor) -> dict[str, Tensor]:
        parts = zip(tensors.items(), buffer.split(sizes), strict=True)
        return {name: part[: like.nbytes].view(like.dtype).view(like.shape) for (name, like), part in parts}

    staging = torch.empty(sum(sizes), dtype=torch.uint8, pin_memory=device.type == "cuda")
    for name, view in views(staging).items():
        view.copy_(tensors[name])
    return views(staging.to(device, non_blocking=True))


def is_out_of_memory(error: BaseException) -> bool:
    """TorchScript turns every error into a plain RuntimeError, so only the message tells."""
    signs = ("out of memory", "can't allocate memory", "not enough memory", "bad_alloc", "ALLOC_FAILED")
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)
