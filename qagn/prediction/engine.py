"""A loaded model on its device, in its precision: graphs in, NumPy scores out."""

import contextlib
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from qagn.encoders.excerpts import Excerpts
from qagn.errors import ModelError
from qagn.graph.builder import NODE_BUDGET, Batch
from qagn.graph.graphs import Array
from qagn.models.dense import accelerate, has_bfloat16
from qagn.models.export import load_export, script
from qagn.models.model import load_eager
from qagn.models.saving import Manifest
from qagn.prediction.writing import Writer, Written
from qagn.records.files import display_name

_LEAST_WIDTH_FOR_BFLOAT16 = 256  # a narrower model's time goes on memory, and bfloat16 gains it nothing
_TENSORS_PER_NODE = 40  # a generous count of the [nodes, width] tensors alive at once


class Scores(NamedTuple):
    log_probabilities: Array  # one for each candidate
    node_scores: Array
    attention: Array  # one for each node
    seen: Array  # one for each record
    written: dict[int, list[Written]] | None = None  # the generative reader's answers, by record
    paths: list[list[list[str]]] | None = None  # for each record


class Engine:
    def __init__(self, path: Path, device: torch.device, precision: str) -> None:
        if not path.is_dir() and precision == "bfloat16":
            raise ModelError(f"{display_name(path)}: an export runs in float32; for bfloat16, name its training folder")
        model = load_eager(path) if path.is_dir() else load_export(path)
        self.manifest, self.device = model.manifest, device
        if precision == "auto":
            precision = "bfloat16" if path.is_dir() and _is_wide(self.manifest) and has_bfloat16(device) else "float32"
        self.precision = precision
        model.module.to(device)
        if path.is_dir():
            accelerate(model.module, device, getattr(torch, precision))
            if model.contextual:
                accelerate(model.contextual.module.to(device), device, getattr(torch, precision))
            model = replace(model, module=script(model.module))
        self._model = model
        self.encoder_name = model.encoder.name if model.encoder else None
        architecture = self.manifest.architecture
        self._writer = Writer(model.module, architecture) if architecture.generative else None
        self._threads = threading.local()

    def node_budget(self, threads: int) -> int:
        """On a card, what half its free memory holds when each thread has a batch on it."""
        if self.device.type == "cpu":
            return NODE_BUDGET
        free, _ = torch.cuda.mem_get_info(self.device)
        nodes = free // (2 * threads * _TENSORS_PER_NODE * 4 * self.manifest.architecture.width)
        # A power of two, and capped, so that a rerun makes the same batches whatever else is on the card.
        return 1 << min(max(nodes, 1024).bit_length() - 1, 17)

    def score(self, batch: Batch, *, explain: bool = False) -> Scores:
        with self._own_stream():
            batch = batch.encoded(self._model.encoder)
            scores, nodes, attention, seen = (output.cpu().numpy() for output in self._model.run(batch, self.device))
            written = self._writer.write(batch, self.device) if self._writer else None
        return Scores(scores, nodes, attention, seen, written, self._paths(batch) if explain else None)

    def _paths(self, batch: Batch) -> list[list[list[str]]] | None:
        encoder, graphs = self._model.encoder, batch.graphs
        if not (isinstance(encoder, Excerpts) and encoder.paths) or self.manifest.architecture.commonsense == "random":
            return None
        return list(map(encoder.paths.spell, np.split(graphs["path_steps"], graphs["path_offsets"][1:-1])))

    def _own_stream(self) -> contextlib.AbstractContextManager[Any]:
        """One thread's copies and waits then overlap with the others' kernels."""
        if self.device.type == "cpu":
            return contextlib.nullcontext()
        if not hasattr(self._threads, "stream"):
            self._threads.stream = torch.cuda.Stream(self.device)
            self._threads.stream.wait_stream(torch.cuda.default_stream(self.device))  # the weights' copy
        return torch.cuda.stream(self._threads.stream)


def _is_wide(manifest: Manifest) -> bool:
    return manifest.reranking is not None or manifest.architecture.width >= _LEAST_WIDTH_FOR_BFLOAT16
