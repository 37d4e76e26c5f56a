"""`qagn train`: from question files to a training folder."""

import functools
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from msgspec.structs import replace

from qagn.commonsense.conceptnet import ConceptNet, read_conceptnet
from qagn.commonsense.numberbatch import vector_width
from qagn.corpus.facts import Fact
from qagn.encoders.catalogue import load_contextual
from qagn.encoders.excerpts import Excerpts
from qagn.encoders.static import DEFAULT_WORDS
from qagn.errors import ConfigError, OutputError
from qagn.graph.builder import Encoder
from qagn.models.config import Architecture
from qagn.models.dense import accelerate, has_bfloat16
from qagn.models.model import conceptnet_in, encoder_for
from qagn.models.rules import Rule
from qagn.models.saving import (
    CONFIG,
    WEIGHTS,
    Manifest,
    load_folder,
    load_weights,
    new_scorer,
    read_manifest,
    reading,
    save_folder,
    words_of,
)
from qagn.models.scorer import Scorer
from qagn.models.statistics import AnswerStatistics
from qagn.records.atomic import writing
from qagn.records.files import StrPath, display_name, require_readable
from qagn.records.narrativeqa import require_one_set
from qagn.records.progress import Progress
from qagn.records.record import Refusal
from qagn.records.workspace import Workspace, job_identity
from qagn.training.answers import References, prepare_reader
from qagn.training.counting import add_counts
from qagn.training.loop import fit
from qagn.training.objective import calibrate
from qagn.training.presets import Training
from qagn.training.questions import FILTERED, Labeller, Questions, mark_answers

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
    for path in (*inputs, *valid):
        require_one_set(path)
    if folder.exists() and (not folder.is_dir() or ((folder / CONFIG).exists() and not (folder / WEIGHTS).exists())):
        raise OutputError(f"{display_name(folder)}: exists, and is no training folder; name another")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    refused: Counter[str] = Counter()

    def refuse(refusal: Refusal) -> None:
        refused[refusal.code] += 1
        if refusal.code != FILTERED:
            progress.refused(refusal)

    architecture, encoder, conceptnet = _text_side(architecture, settings, init, device)
    files = [
        *inputs,
        *valid,
        *([init / CONFIG] if init else []),
        *filter(None, [settings.conceptnet, settings.numberbatch]),
    ]
    identity = job_identity(files, len(inputs), architecture, settings, facts)
    with Workspace(folder / "training", identity, bool) as workspace, writing(folder):
        workspace.announce(progress, "its last checkpoint")
        labellers: list[Labeller] = [functools.partial(mark_answers, paper_filter=settings.paper_filter), mark_answers]
        if isinstance(encoder, Excerpts):
            labellers = [References(encoder), References(encoder)]
        questions, held_out = (
            Questions.build(
                paths,
                workspace.file(name),
                coreference=architecture.coreference,
                encoder=encoder,
                label=label,
                refused=refuse,
            )
            for paths, name, label in zip((inputs, valid), ("train.h5", "valid.h5"), labellers, strict=True)
        )
        needs_text, encoder = encoder is not None, None  # its work is done, and it may be large
        workspace.save(True)
        torch.manual_seed(settings.seed)
        words = words_of(init) if init else words
        scorer = _prepare(new_scorer(architecture, words), init, questions, held_out, facts)
        if isinstance(references := labellers[0], References) and init is None:
            prepare_reader(scorer, references, conceptnet, questions, architecture, settings)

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
        if settings.calibrate and not architecture.generative:
            calibrate(scorer, held_out.blocks(), device)
        names = {
            "train": [Path(display_name(p)).name for p in inputs],
            "valid": [Path(display_name(p)).name for p in valid],
            "conceptnet": Path(settings.conceptnet).name,
            "numberbatch": Path(settings.numberbatch).name,
        }
        training = msgspec.to_builtins(settings) | names | {"questions": len(questions)}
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


def _text_side(
    architecture: Architecture, settings: Training, init: Path | None, device: torch.device
) -> tuple[Architecture, Encoder | None, ConceptNet | None]:
    """The architecture with the widths that files decide, its encoder, and its ConceptNet."""
    if architecture.encoder == "none" and not architecture.generative:
        raise ConfigError("--set encoder=none: only the generative reader can do without frozen vectors")
    contextual, conceptnet = None, None
    if init is not None:
        conceptnet = conceptnet_in(load_folder(init)[0], read_manifest(init).architecture)
    elif architecture.generative:
        if architecture.commonsense != "none":
            if not settings.conceptnet:
                raise ConfigError("NOIC needs ConceptNet; name your copy with --set conceptnet=FILE")
            conceptnet = read_conceptnet(settings.conceptnet)
        if settings.numberbatch:
            architecture = replace(architecture, embedding_width=vector_width(settings.numberbatch))
    if architecture.contextual:
        contextual = load_contextual(architecture.encoder)
        narrow = architecture.generative and settings.bfloat16 and has_bfloat16(device)
        accelerate(contextual.module.to(device), device, torch.bfloat16 if narrow else torch.float32)
        architecture = replace(architecture, encoder=contextual.name, vector_width=contextual.width)
    return architecture, encoder_for(architecture, contextual, conceptnet), conceptnet


def _prepare(
    scorer: Scorer, init: Path | None, questions: Questions, held_out: Questions, facts: Sequence[Fact]
) -> Scorer:
    """All that is counted, and not learned by gradient."""
    if init is not None:
        with reading(init):
            load_weights(scorer, load_folder(init)[0].state_dict())
    held_out.facts_counted = bool(facts)
    for module in scorer.modules():
        if isinstance(module, AnswerStatistics):
            add_counts(module, questions.blocks(), facts, constructed=isinstance(scorer.network, Rule) and not facts)
    # The validation questions too: they choose the epoch and the calibration.
    real = [
        q.store.column("record_fingerprint")[q.store.column("record_constructed") == 0] for q in (questions, held_out)
    ]
    scorer.fingerprints = torch.from_numpy(np.unique(np.concatenate([scorer.fingerprints.numpy(), *real])))
    return scorer
