"""How many cores torch uses, and keeping it usable after a fork."""

import contextlib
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


def _end_idle_threads() -> None:
    """A forked child lacks OpenMP's threads, and would wait for them for ever. They start again when needed."""
    for library in _openmp().lib_controllers:
        if library.prefix == "libgomp" and hasattr(library.dynlib, "omp_pause_resource_all"):
            library.dynlib.omp_pause_resource_all(_PAUSE_SOFT)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_end_idle_threads)
