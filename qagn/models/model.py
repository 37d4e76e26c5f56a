"""A module together with whatever must read text on its behalf."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from qagn.encoders.catalogue import StaticEncoder, SupportTokens, load_contextual
from qagn.encoders.static import WordTable
from qagn.graph.builder import Batch, Encoder
from qagn.graph.graphs import Array
from qagn.models.config import Architecture
from qagn.models.dense import accelerate, has_bfloat16
from qagn.models.reranker import Prompter, Reranker, download
from qagn.models.saving import Manifest, load_folder, locate, read_manifest


@dataclass(frozen=True)
class Model:
    module: Any  # eager or scripted
    manifest: Manifest
    encoder: Encoder | None = None  # adds the columns that the module needs beyond the builder's
    prompter: Prompter | None = None  # calls a Reranker's two methods

    def run(self, batch: Batch, device: torch.device) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The outputs of Scorer.explain and Scorer.seen, still on the device."""
        # The profiling executor spends seconds specialising on shapes that never recur.
        with torch.inference_mode(), torch.jit.optimized_execution(False):
            graphs = to_device(batch.encoded(self.encoder).graphs.columns, device)
            if self.prompter is None:
                outputs = self.module.explain(graphs, graphs["node_normalisers"])
            else:
                outputs = self.prompter.run(self.module, batch, graphs)
            return (*outputs, self.module.seen(graphs["record_fingerprint"]))


def to_device(columns: dict[str, Array], device: torch.device) -> dict[str, Tensor]:
    """To a card, all the columns go in one pinned, asynchronous copy."""
    tensors = {name: torch.from_numpy(values) for name, values in columns.items()}
    return tensors if device.type == "cpu" else copy_packed(tensors, device)


def copy_packed(tensors: dict[str, Tensor], device: torch.device) -> dict[str, Tensor]:
    sizes = [-(-tensor.nbytes // 16) * 16 for tensor in tensors.values()]  # keeps each aligned

    def views(buffer: Tensor) -> dict[str, Tensor]:
        parts = zip(tensors.items(), buffer.split(sizes), strict=True)
        return {name: part[: like.nbytes].view(like.dtype).view(like.shape) for (name, like), part in parts}

    staging = torch.empty(sum(sizes), dtype=torch.uint8, pin_memory=device.type == "cuda")
    for name, view in views(staging).items():
        view.copy_(tensors[name])
    return views(staging.to(device, non_blocking=True))


def encoder_for(architecture: Architecture) -> Encoder | None:
    if architecture.system == "bidaf":
        return SupportTokens()
    return load_contextual(architecture.encoder) if architecture.contextual else None


def ready_encoder(name: str, device: torch.device, precision: str) -> Encoder:
    """An encoder by name, set up to fill a store."""
    if name == StaticEncoder.name:
        return StaticEncoder(WordTable.load())
    encoder = load_contextual(name)
    narrow = precision == "bfloat16" or (precision == "auto" and has_bfloat16(device))
    accelerate(encoder.module.to(device), device, torch.bfloat16 if narrow else torch.float32)
    return encoder


def load_eager(folder: Path) -> Model:
    manifest = read_manifest(folder)
    if manifest.reranking is None:
        return Model(load_folder(folder)[0], manifest, encoder_for(manifest.architecture))
    reader, tokenizer = download(manifest.reranking)
    module = Reranker(load_folder(locate(manifest.reranking.base))[0], reader, manifest.reranking)
    return Model(module.eval(), manifest, prompter=Prompter(manifest.reranking, tokenizer))
