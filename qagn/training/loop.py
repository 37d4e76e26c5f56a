"""The one training loop."""

import itertools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from qagn.errors import ConfigError
from qagn.layers.dense import has_bfloat16
from qagn.systems.system import Trainable, load_weights
from qagn.training.arithmetic import mixed_precision
from qagn.training.checkpoint import Position, load_checkpoint, save_checkpoint
from qagn.training.examples import Examples

CHECKPOINT_SECONDS = 60


def fit(
    system: Trainable,
    train: Examples,
    valid: Examples,
    *,
    checkpoint: Path,
    on_step: Callable[[int, int], None],
    on_epoch: Callable[[dict[str, Any]], None],
) -> list[dict[str, Any]]:
    """Train, from the checkpoint if there is one, and keep the weights with the best validation NLL.

    `on_step` gets the steps done and planned. Returns each epoch's metrics.
    """
    module, settings, device = system.module, system.settings, system.runtime.device
    optimiser = _optimiser(module.to(device), settings)
    at, best = load_checkpoint(checkpoint, module, optimiser) if checkpoint.exists() else (Position(), {})
    steps = train.steps(settings.real_repeats, settings.batch_size)
    mixed = (settings.bfloat16 or device.type == "cuda") and has_bfloat16(device)
    saved = time.monotonic()
    while not _finished(at.metrics, settings):
        epoch, started = len(at.metrics), time.monotonic() - at.seconds
        batches = train.shuffled(
            settings.real_repeats, settings.batch_size, np.random.default_rng([settings.seed, epoch])
        )
        module.train()
        for examples in itertools.islice(batches, at.step, None):
            done = epoch * steps + at.step
            torch.manual_seed(settings.seed << 32 | done + settings.seed * 7919)  # so dropout resumes too
            for group in optimiser.param_groups:
                group["lr"] = settings.learning_rate * _schedule(done, steps * settings.epochs, settings.decay)
            with mixed_precision(module, device, enabled=mixed):
                nll, hits = system.loss(examples)
            _update(optimiser, module, nll.mean())
            at.step, at.questions, at.seconds = at.step + 1, at.questions + len(examples), time.monotonic() - started
            at.nll, at.hits = at.nll + float(nll.detach().sum()), at.hits + float(hits.sum())
            on_step(done + 1, steps * settings.epochs)
            if time.monotonic() - saved > CHECKPOINT_SECONDS:
                save_checkpoint(checkpoint, module, best, optimiser, at)
                saved = time.monotonic()

        valid_nll, valid_accuracy = _measure(system, valid)
        if not np.isfinite(valid_nll):
            raise ConfigError(f"training diverged in epoch {epoch + 1}; lower it with --set learning_rate=...")
        if not settings.patience or all(valid_nll < earlier["valid_nll"] for earlier in at.metrics):
            best = {name: tensor.clone() for name, tensor in module.state_dict().items()}
        metrics = {"epoch": epoch + 1, "train_nll": at.nll / at.questions, "train_accuracy": at.hits / at.questions}
        metrics |= {"valid_nll": valid_nll, "valid_accuracy": valid_accuracy, "seconds": at.seconds}
        at = Position(metrics=[*at.metrics, metrics])
        save_checkpoint(checkpoint, module, best, optimiser, at)
        on_epoch(metrics)
    load_weights(module.eval(), best)
    return at.metrics


@torch.no_grad()
def _measure(system: Trainable, examples: Examples) -> tuple[float, float]:
    """Mean NLL and accuracy."""
    system.module.eval()
    nll, hits = zip(*map(system.loss, examples.blocks()), strict=True)
    return float(torch.cat(nll).mean()), float(torch.cat(hits).float().mean())


def _optimiser(module: nn.Module, settings: Trainable.Training) -> torch.optim.Optimizer:
    for name, parameter in module.named_parameters():
        parameter.requires_grad_(settings.only in name)
    if not (trained := [parameter for parameter in module.parameters() if parameter.requires_grad]):
        raise ConfigError(f"--set only={settings.only}: no parameter's name holds that")
    groups = [
        {"params": [p for p in trained if p.dim() > 1], "weight_decay": settings.weight_decay},
        {"params": [p for p in trained if p.dim() <= 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, fused=True)


def _update(optimiser: torch.optim.Optimizer, module: nn.Module, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(module.parameters(), 5.0, foreach=True)
    optimiser.step()


def _schedule(done: int, planned: int, decay: bool) -> float:
    return min((done + 1) / (0.02 * planned + 1), 1 - done / planned) if decay else 1.0


def _finished(metrics: list[dict[str, Any]], settings: Trainable.Training) -> bool:
    since_best = len(metrics) - 1 - int(np.argmin([epoch["valid_nll"] for epoch in metrics])) if metrics else 0
    return len(metrics) >= settings.epochs or 0 < settings.patience <= since_best
