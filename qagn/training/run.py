"""`qagn train`: from question files to a training folder."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch

from qagn.corpus.facts import Fact
from qagn.encoders.contextual import ContextualEncoder
from qagn.encoders.static import DEFAULT_WORDS
from qagn.errors import OutputError
from qagn.models.config import Architecture
from qagn.models.dense import accelerate
from qagn.models.model import encoder_for
from qagn.models.saving import (
    CONFIG,
    WEIGHTS,
    WORDS,
    Manifest,
    load_folder,
    load_weights,
    new_scorer,
    reading,
    save_folder,
)
from qagn.models.scorer import Scorer
from qagn.models.statistics import AnswerStatistics
from qagn.records.atomic import writing
from qagn.records.progress import Progress
from qagn.records.reader import StrPath, display_name, require_readable
from qagn.records.record import Refusal
from qagn.records.workspace import Workspace, job_identity
from qagn.training.counting import add_counts
from qagn.training.loop import fit
from qagn.training.objective import calibrate
from qagn.training.presets import Training
from qagn.training.questions import FILTERED, Questions

METRICS = "metrics.jsonl"


@dataclass(frozen=True)
class Trained:
    metrics: list[dict[str, Any]]  # one for each epoch
    questions: int
    refused: Counter[str]  # by code


def train(
    inputs: Sequence[StrPath],
    valid: Sequence[StrPath],
    folder: Path,
    architecture: Architecture,
    settings: Training,
    *,
    init: Path | None = None,
    facts: Sequence[Fact] = (),
    words: Path = DEFAULT_WORDS,
    device: torch.device,
    progress: Progress,
) -> Trained:
    """Goes on from a checkpoint where the same run was stopped. The folder's model changes only at the very end."""
    require_readable([*inputs, *valid])
    if folder.exists() and (not folder.is_dir() or ((folder / CONFIG).exists() and not (folder / WEIGHTS).exists())):
        raise OutputError(f"{display_name(folder)}: exists, and is no training folder; name another")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    refused: Counter[str] = Counter()

    def refuse(refusal: Refusal) -> None:
        refused[refusal.code] += 1
        if refusal.code != FILTERED:
            progress.refused(refusal)

    encoder = encoder_for(architecture)
    if isinstance(encoder, ContextualEncoder):
        accelerate(encoder.module.to(device), device, torch.float32)
        architecture = msgspec.structs.replace(architecture, encoder=encoder.name, vector_width=encoder.width)
    identity = job_identity(
        [*inputs, *valid, *([init / CONFIG] if init else [])], len(inputs), architecture, settings, facts
    )
    with Workspace(folder / "training", identity, bool) as workspace, writing(folder):
        workspace.announce(progress, "its last checkpoint")
        questions, held_out = (
            Questions.build(
                paths,
                workspace.file(name),
                coreference=architecture.coreference,
                encoder=encoder,
                paper_filter=filtered,
                refused=refuse,
            )
            for paths, name, filtered in ((inputs, "train.h5", settings.paper_filter), (valid, "valid.h5", False))
        )
        needs_text, encoder = encoder is not None, None  # its work is done, and it may be large
        workspace.save(True)
        torch.manual_seed(settings.seed)
        words = init / WORDS if init else words
        scorer = _prepare(new_scorer(architecture, words), init, questions, held_out, facts)

        def on_epoch(metrics: dict[str, Any]) -> None:
            progress.note(", ".join(f"{name.replace('_', ' ')} {value:.4g}" for name, value in metrics.items()))

        checkpoint = workspace.file("checkpoint.safetensors")
        metrics = fit(
            scorer,
            questions,
            held_out,
            settings,
            device=device,
            checkpoint=checkpoint,
            on_step=progress.advance,
            on_epoch=on_epoch,
        )
        if settings.calibrate:
            calibrate(scorer, held_out.blocks(), device)
        files = {
            "train": [Path(display_name(p)).name for p in inputs],
            "valid": [Path(display_name(p)).name for p in valid],
        }
        training = msgspec.to_builtins(settings) | files | {"questions": len(questions)}
        save_folder(
            scorer,
            Manifest(architecture=architecture, needs_text=needs_text, training=training),
            words,
            folder,
        )
        (folder / METRICS).write_text("".join(json.dumps(epoch) + "\n" for epoch in metrics))
        for used in (questions, held_out):
            used.store.close()
        workspace.clear()
    return Trained(metrics, len(questions), refused)


def _prepare(
    scorer: Scorer, init: Path | None, questions: Questions, held_out: Questions, facts: Sequence[Fact]
) -> Scorer:
    """All that is counted, and not learned by gradient."""
    if init is not None:
        with reading(init):
            load_weights(scorer, load_folder(init)[0].state_dict())
    for module in scorer.modules():
        if isinstance(module, AnswerStatistics):
            add_counts(module, questions.blocks(), facts)
    # The validation questions too: they choose the epoch and the calibration.
    real = [
        q.store.column("record_fingerprint")[q.store.column("record_constructed") == 0] for q in (questions, held_out)
    ]
    scorer.fingerprints = torch.from_numpy(np.unique(np.concatenate([scorer.fingerprints.numpy(), *real])))
    return scorer
