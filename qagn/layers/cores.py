"""How many cores torch uses, running a kernel on them, and keeping it usable after a fork."""

import contextlib
import ctypes
import functools
import os
from typing import Any

import threadpoolctl
import torch

_PAUSE_SOFT = 1  # of OpenMP's omp_pause_resource_t


@functools.cache
def _openmp() -> threadpoolctl.ThreadpoolController:
    return threadpoolctl.ThreadpoolController().select(user_api="openmp")


def using_cores(count: int | None) -> contextlib.AbstractContextManager[Any]:
    """Limits torch on this thread alone, from now until the end of the block. None sets no limit."""
    if count is None:
        return contextlib.nullcontext()
    torch.get_num_threads()  # torch sets a thread up on first use, which would undo the limit
    limit: contextlib.AbstractContextManager[Any] = _openmp().limit(limits=count)
    return limit


def use_one_core() -> None:
    """For good, on this thread: a batch a core beats splitting each small operation."""
    using_cores(1)


@functools.cache
def _parallel_region() -> Any:
    """What `#pragma omp parallel` compiles to, in torch's own OpenMP. Those of GCC, LLVM and Intel have it."""
    region = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
    if region is not None:
        region.restype, region.argtypes = None, [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint]
    return region


def can_share_cores() -> bool:
    return _parallel_region() is not None


def on_each_core(function: int, argument: int, *, alone: bool) -> None:
    """Calls a C function of one pointer on each of torch's threads, without the GIL, and waits for them all.

    Other threads would compete with torch's, which spin between its operations.
    """
    _parallel_region()(function, argument, 1 if alone else torch.get_num_threads(), 0)


def _end_idle_threads() -> None:
    """A forked child lacks OpenMP's threads, and would wait for them for ever. They start again when needed."""
    for library in _openmp().lib_controllers:
        if library.prefix == "libgomp" and hasattr(library.dynlib, "omp_pause_resource_all"):
            library.dynlib.omp_pause_resource_all(_PAUSE_SOFT)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_end_idle_threads)
