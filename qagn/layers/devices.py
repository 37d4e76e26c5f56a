"""Where a model runs."""

import contextlib
import functools
import re
import warnings
from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn

from qagn.errors import DeviceWarning, ModelError, OutOfMemoryError
from qagn.graph.columns import Array
from qagn.layers.scripting import compiling

CPU = torch.device("cpu")
_OUT_OF_MEMORY = re.compile(
    # CUDA's and torch's; three of the host's; and the statuses of cuBLAS and of cuDNN 9.
    "out of memory|can't allocate memory|not enough memory|bad_alloc|ALLOC_FAILED|ALLOCATION_FAILED"
)


def resolve_device(name: str) -> torch.device:
    """A GPU comes with its number, and has been seen to work."""
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9]\d?))?", name):
        raise ModelError(f"{name!r} is no device; expected auto, cpu, cuda or cuda:N")
    if name == "cpu" or (name == "auto" and not torch.cuda.device_count()):
        return CPU
    device = torch.device("cuda" if name == "auto" else name)
    if (device.index or 0) >= (gpus := torch.cuda.device_count()):
        found = f"torch sees {gpus} CUDA device(s)" if torch.version.cuda else "this torch was built without CUDA"
        raise ModelError(f"can't use {name}: {found}; use --device cpu")
    require_unforked()
    try:
        return _tried(device)
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        if is_out_of_memory(error):  # that may pass, and a job that moved to the CPU would start afresh
            raise out_of_memory(device, "as it started") from error
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].removesuffix(".")
        if name != "auto":
            raise ModelError(f"can't use {name}: {cause}; use --device cpu") from error
        warnings.warn(f"the GPU can't be used ({cause}), so the CPU is", DeviceWarning, stacklevel=2)
        return CPU


def _tried(device: torch.device) -> torch.device:
    """The driver, torch's own kernels, cuBLAS and cuDNN can each be the wrong one for a GPU."""
    with warnings.catch_warnings(action="ignore"):  # torch says at length what the error will say
        device = torch.device("cuda", torch.cuda.current_device() if device.index is None else device.index)
        with torch.cuda.device(device), torch.no_grad(), torch.random.fork_rng(devices=[]):
            lstm = nn.LSTM(8, 8).to(device)
            ones = torch.ones(8, 8, device=device)
            lstm(ones @ ones)[0].cpu()
    return device


def require_unforked() -> None:
    if torch.cuda._is_in_bad_fork():
        raise ModelError(
            "CUDA can't be used in a process forked from one that has used it; "
            'start the workers with multiprocessing.get_context("spawn")'
        )


@contextlib.contextmanager
def working_on(device: torch.device, when: str, remedy: str = "") -> Iterator[None]:
    """Running out of memory becomes qagn's own error.

    A GPU becomes this thread's current one, since torch pins memory and asks what is supported through that.
    """
    try:
        with torch.cuda.device(device) if device.type == "cuda" else contextlib.nullcontext():
            yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, OutOfMemoryError) or not is_out_of_memory(error):
            raise
        raise out_of_memory(device, when, remedy) from error


def is_out_of_memory(error: BaseException) -> bool:
    """TorchScript turns every error into a plain RuntimeError, so only the message tells."""
    return isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(str(error)) is not None


def out_of_memory(device: torch.device, when: str, remedy: str = "") -> OutOfMemoryError:
    remedies = ["free some and run it again", remedy, "name another --device" if device.type == "cuda" else ""]
    return OutOfMemoryError(f"{device} ran out of memory {when}; {', or '.join(filter(None, remedies))}")


def to_device(columns: dict[str, Array], device: torch.device) -> dict[str, Tensor]:
    """To a GPU, the columns go in a few pinned, asynchronous copies, and in one call that frees the GIL."""
    tensors = {name: torch.from_numpy(values) for name, values in columns.items()}
    if device.type == "cpu":
        return tensors
    with torch.jit.optimized_execution(False):
        return _scripted_copy()(tensors, device)


def copy_packed(tensors: dict[str, Tensor], device: torch.device) -> dict[str, Tensor]:
    """One copy for each dtype."""
    by_dtype: dict[torch.dtype, list[str]] = {}
    for name, tensor in tensors.items():
        by_dtype.setdefault(tensor.dtype, torch.jit.annotate(list[str], [])).append(name)
    copies = tensors.copy()  # which keeps their order
    for dtype, names in by_dtype.items():
        sizes = [tensors[name].numel() for name in names]
        staging = torch.empty([sum(sizes)], dtype=dtype, pin_memory=device.type == "cuda")
        torch.cat([tensors[name].flatten() for name in names], out=staging)
        for name, part in zip(names, staging.to(device, non_blocking=True).split(sizes)):  # noqa: B905 (TorchScript)
            copies[name] = part.view(tensors[name].shape)
    return copies


@functools.cache
def _scripted_copy() -> Callable[[dict[str, Tensor], torch.device], dict[str, Tensor]]:
    with compiling():
        return torch.jit.script(copy_packed)
