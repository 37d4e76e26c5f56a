"""Stands in for the functions of `torch.cuda`, on any build of torch, and notes what a real driver would have done."""

import threading
from types import SimpleNamespace

import torch

TOTAL = 80 << 30


class Driver:
    """Two GPUs. Set `full` to fill them, and `fault` to what starting CUDA raises."""

    def __init__(self):
        self.full, self.fault = False, None
        self.touched = set()  # the GPUs on which the process holds memory
        self._thread = threading.local()

    def install(self, patch):
        properties = SimpleNamespace(total_memory=TOTAL, major=9, minor=0, name="pretend")
        for name, function in {
            "is_available": lambda: self.fault is None,
            "device_count": lambda: 2,  # NVML counts them whatever the driver's age
            "_lazy_init": self._start,
            "current_device": self.current_device,
            "set_device": self.set_device,
            "_exchange_device": self.set_device,
            "_maybe_exchange_device": self._choose,  # which makes no context
            "get_device_properties": lambda _=None: properties,
            "mem_get_info": lambda _=None: (0 if self.full else TOTAL, TOTAL),
            "memory_reserved": lambda _=None: 0,
            "max_memory_allocated": lambda _=None: 0,
            "get_per_process_memory_fraction": lambda _=None: 1.0,
            "synchronize": lambda _=None: None,
            "is_current_stream_capturing": lambda: False,
            "current_stream": self.current_stream,
            "default_stream": lambda device=None: Stream(self._device(device)),
            "set_stream": self.set_stream,
            "Stream": Stream,
        }.items():
            patch.setattr(torch.cuda, name, function)

    def current_device(self):
        self._start()
        return getattr(self._thread, "index", 0)

    def set_device(self, device):
        self.touched.add(index := self._device(device).index)  # since CUDA 12, this makes a context
        return self._choose(index)

    def current_stream(self, device=None):
        stream, device = getattr(self._thread, "stream", None), self._device(device)
        return stream if stream and stream.device == device else Stream(device)

    def set_stream(self, stream):
        self.set_device(stream.device)
        self._thread.stream = stream

    def _choose(self, index):
        before, self._thread.index = self.current_device(), index
        return before

    def _device(self, device):
        index = device if device is None or isinstance(device, int) else torch.device(device).index
        return torch.device("cuda", self.current_device() if index is None else index)

    def _start(self):
        if self.fault:
            raise self.fault


class Stream:
    def __init__(self, device):
        self.device = device

    def synchronize(self):
        pass
