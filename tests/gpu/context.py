"""Lets the C++ side of torch's CUDA build run with no driver, as long as it starts no kernel."""

import atexit
import ctypes
import re
from pathlib import Path

import torch

_TRUE = ctypes.CFUNCTYPE(ctypes.c_bool)(lambda: True)
_VIRTUAL_TABLE = (ctypes.c_void_p * 96)()


def do_without():
    """Replaces the two methods through which TorchScript starts CUDA and autograd asks for its context."""
    torch._C._ensureCUDADeviceGuardSet()  # as FakeTensorMode does
    folder = Path(torch.__file__).parent
    header = (folder / "include/ATen/detail/AcceleratorHooksInterface.h").read_text()
    methods = ["the destructor's second entry", *re.findall(r"virtual [^(]*?(\w+)\(", header)]
    hooks = ctypes.CDLL(folder / "lib/libtorch_cpu.so")._ZN2at6detail12getCUDAHooksEv
    hooks.restype = ctypes.POINTER(ctypes.c_void_p)
    ctypes.memmove(_VIRTUAL_TABLE, hooks()[0], ctypes.sizeof(_VIRTUAL_TABLE))
    for name in ("init", "hasPrimaryContext"):
        _VIRTUAL_TABLE[methods.index(name)] = ctypes.cast(_TRUE, ctypes.c_void_p)
    atexit.register(hooks().__setitem__, 0, hooks()[0])  # its destructor runs after Python has freed this table
    hooks()[0] = ctypes.addressof(_VIRTUAL_TABLE)
