"""The state of a run, from which it goes on exactly as if it had never stopped."""

from pathlib import Path
from typing import Any

import msgspec
import torch
from torch import Tensor, nn

from qagn.layers.devices import working_on
from qagn.systems.saving import read_tensors, reading, write_tensors
from qagn.systems.system import load_weights


class Position(msgspec.Struct):
    step: int = 0  # within the epoch that follows those in `metrics`
    nll: float = 0.0  # summed over that epoch so far, as are the next three
    hits: float = 0.0
    questions: int = 0
    seconds: float = 0.0
    metrics: list[dict[str, Any]] = []


def save_checkpoint(
    path: Path, module: nn.Module, best: dict[str, Tensor], optimiser: torch.optim.Optimizer, position: Position
) -> None:
    tensors = {"position": torch.frombuffer(bytearray(msgspec.json.encode(position)), dtype=torch.uint8)}
    tensors |= {f"model/{name}": tensor for name, tensor in module.state_dict().items()}
    tensors |= {f"best/{name}": tensor for name, tensor in best.items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": tensor for name, tensor in state.items()}
    write_tensors(tensors, path)


def load_checkpoint(
    path: Path, module: nn.Module, optimiser: torch.optim.Optimizer
) -> tuple[Position, dict[str, Tensor]]:
    """Restores the model and the optimiser. Returns the position, and the best weights so far."""
    with reading(path):
        tensors = read_tensors(path)

        def part(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}

        load_weights(module, part("model/"))
        indices = {int(name.partition("/")[0]) for name in part("optimiser/")}
        state = optimiser.state_dict() | {"state": {i: part(f"optimiser/{i}/") for i in indices}}
        with working_on(next(module.parameters()).device, "while the checkpoint was loading"):  # that is no damage
            optimiser.load_state_dict(state)
        return msgspec.json.decode(tensors["position"].numpy().tobytes(), type=Position), part("best/")
