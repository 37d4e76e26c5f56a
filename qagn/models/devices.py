"""Where a model runs."""

import re

import torch

from qagn.errors import ModelError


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


def is_out_of_memory(error: BaseException) -> bool:
    """TorchScript turns every error into a plain RuntimeError, so only the message tells."""
    signs = ("out of memory", "can't allocate memory", "not enough memory", "bad_alloc", "ALLOC_FAILED")
    return isinstance(error, MemoryError) or any(sign in str(error) for sign in signs)
