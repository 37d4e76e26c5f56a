"""TorchScript."""

import contextlib
import threading
import warnings
from collections.abc import Iterator

import torch
from torch import nn

from qagn.errors import ConfigError

_COMPILER = threading.RLock()


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """The compiler's state is global. And torch.jit warns that it is deprecated, which no user of qagn can act on."""
    with _COMPILER, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*torch.jit.*")
        yield


def script(module: nn.Module) -> torch.jit.ScriptModule:
    try:
        with compiling():
            scripted: torch.jit.ScriptModule = torch.jit.script(module)
    except Exception as error:  # the compiler raises many kinds
        raise ConfigError(f"TorchScript can't compile the model: {str(error).strip()}") from error
    return scripted


@contextlib.contextmanager
def inference() -> Iterator[None]:
    # The profiling executor spends seconds specialising on shapes that never recur.
    with torch.inference_mode(), torch.jit.optimized_execution(False):
        yield
