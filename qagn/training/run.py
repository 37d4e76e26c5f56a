"""`qagn train`: from question files to a training folder."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import torch

from qagn.corpus.facts import Fact
from qagn.errors import ConfigError, ModelError, OutputError
from qagn.layers.devices import working_on
from qagn.records.atomic import replacing, writing
from qagn.records.files import StrPath, display_name, require_readable
from qagn.records.narrativeqa import require_one_set
from qagn.records.progress import Progress
from qagn.records.record import Refusal
from qagn.records.workspace import Workspace, job_identity
from qagn.systems.saving import CONFIG, FILES, METRICS, WEIGHTS, load_folder, read_manifest, read_weights, save_folder
from qagn.systems.system import Runtime, Trainable
from qagn.training.arithmetic import repeatable
from qagn.training.examples import Examples
from qagn.training.loop import fit

FILTERED = "filtered"  # the code of a question that is left out by choice, and not for a fault


@dataclass(frozen=True)
class Trained:
    metrics: list[dict[str, Any]]  # one for each epoch
    questions: int
    refused: Counter[str]  # by code


def train(
    inputs: Sequence[StrPath],
    valid: Sequence[StrPath],
    folder: Path,
    system: Trainable,
    settings: Trainable.Training,
    *,
    init: Path | None = None,
    plugin: StrPath | None = None,
    facts: Sequence[Fact] = (),
    overwrite: bool = False,
    device: torch.device,
    progress: Progress,
) -> Trained | None:
    """Goes on from a checkpoint where the same run was stopped, and returns None where it has already finished.

    The folder's model changes only at the very end.
    """
    require_readable(files := [*inputs, *valid, *system.files(settings)])
    for path in (*inputs, *valid):
        require_one_set(path)
    if folder.exists() and not folder.is_dir():
        raise OutputError(f"{display_name(folder)}: exists, and is no folder; name another")
    files += filter(None, [init and init / CONFIG, plugin])
    identity = job_identity(files, len(inputs), system.kind, system.config, settings, facts)
    refused: Counter[str] = Counter()

    def refuse(refusal: Refusal) -> None:
        refused[refusal.code] += 1
        if refusal.code != FILTERED:
            progress.refused(refusal)

    def on_epoch(metrics: dict[str, Any]) -> None:
        progress.note(", ".join(f"{name.replace('_', ' ')} {value:.4g}" for name, value in metrics.items()))

    _start(system, settings, init)
    if facts and not system.takes_facts():
        raise ConfigError("--facts: this model keeps no answer statistics to count them in; leave it out")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with (
        Workspace(folder / "training", identity, bool) as workspace,
        writing(folder),
        working_on(device, "in training", "start afresh with a smaller --set batch_size=N"),
        repeatable(device),
    ):
        if workspace.state is None and _is_finished(folder, identity, overwrite=overwrite):
            return None
        workspace.announce(progress, "its last checkpoint")
        system.begin(settings, Runtime(device=device, facts=facts))
        with (
            Examples.build(system, inputs, workspace.file("train.h5"), refuse) as examples,
            Examples.build(system, valid, workspace.file("valid.h5"), refuse, held_out=True) as held_out,
        ):
            workspace.save(True)
            system.prepare(examples, held_out)
            checkpoint = workspace.file("checkpoint.safetensors")
            metrics = fit(
                system, examples, held_out, checkpoint=checkpoint, on_step=progress.advance, on_epoch=on_epoch
            )
            system.finish(held_out)

        # The folder may be passed on, so it names files without their paths.
        named = system.files(settings)
        training = {
            key: _name(value) if value in named else value for key, value in msgspec.to_builtins(settings).items()
        }
        training |= {"train": list(map(_name, inputs)), "valid": list(map(_name, valid))}
        with replacing(folder / METRICS) as draft:
            draft.write_text("".join(json.dumps(epoch) + "\n" for epoch in metrics))
        save_folder(system, folder, training | {"questions": len(examples), "run": identity})
        workspace.clear()
    return Trained(metrics, len(examples), refused)


def _is_finished(folder: Path, identity: str | None, *, overwrite: bool) -> bool:
    """Whether this very run made the folder's model. Raises where training would destroy anything else."""
    if not (taken := [name for name in FILES if os.path.lexists(folder / name)]):
        return False
    try:
        training = read_manifest(folder).training
    except ModelError:
        raise OutputError(
            f"{display_name(folder / taken[0])}: is no part of a model that qagn can read; name another folder"
        ) from None
    finished = identity is not None and training.get("run") == identity and WEIGHTS in taken
    if not (finished or overwrite):
        raise OutputError(f"{display_name(folder)}: holds a model already; name another folder, or add --overwrite")
    return finished


def _start(system: Trainable, settings: Trainable.Training, init: Path | None) -> None:
    torch.manual_seed(settings.seed)
    if init is None:
        system.create(settings)
        return
    try:
        system.restore(read_weights(init))
    except (RuntimeError, OSError) as error:
        load_folder(init)  # which says so if the folder itself is at fault
        raise ConfigError(
            f"--set: the weights of {init.name} don't fit the new sizes, which --init must keep"
        ) from error


def _name(path: StrPath) -> str:
    return Path(display_name(path)).name
