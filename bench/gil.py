"""How long a piece of work holds the GIL, by sampling. Linux only.

A timer interrupts the main thread 4,000 times a second, and a compiled handler asks whether that holds the GIL. So
time inside NumPy, torch and the C++ core counts exactly where they keep it.
"""

import ctypes
import signal
import time

import numba
import numpy as np

_INTERVAL = 2.5e-4
_COUNTS = np.zeros(2, np.int64)  # samples without the GIL, and with it
_holds_gil = ctypes.CFUNCTYPE(ctypes.c_int)(("PyGILState_Check", ctypes.pythonapi))
_pointer_to = ctypes.CFUNCTYPE(ctypes.POINTER(ctypes.c_int64), ctypes.c_int64)(("labs", ctypes.CDLL(None)))
_ADDRESS = _COUNTS.ctypes.data


@numba.cfunc("void(intc)")
def _sample(_):
    _pointer_to(_ADDRESS)[_holds_gil()] += 1


def gil_seconds(work):
    """CPU seconds of `work`, which must run on this thread alone, with the GIL held."""
    _COUNTS[:] = 0
    ctypes.CDLL(None).signal(signal.SIGALRM, ctypes.c_void_p(_sample.address))
    started = time.thread_time()
    signal.setitimer(signal.ITIMER_REAL, _INTERVAL, _INTERVAL)
    try:
        work()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
    return (time.thread_time() - started) * _COUNTS[1] / _COUNTS.sum()
