"""A module together with whatever must read text on its behalf."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from qagn.commonsense.conceptnet import ConceptNet
from qagn.commonsense.paths import PathFinder
from qagn.encoders.catalogue import StaticEncoder, SupportTokens, load_contextual
from qagn.encoders.contextual import ContextualEncoder
from qagn.encoders.excerpts import Excerpts
from qagn.encoders.static import WordTable
from qagn.graph.builder import Batch, Encoder
from qagn.graph.graphs import Array
from qagn.models.config import Architecture
from qagn.models.dense import accelerate, has_bfloat16
from qagn.models.reranker import Prompter, Reranker, download
from qagn.models.saving import Manifest, load_folder, locate, read_manifest
from qagn.models.vocabulary import kept_conceptnet


@dataclass(frozen=True)
class Model:
    module: Any  # eager or scripted
    manifest: Manifest
    encoder: Encoder | None = None  # adds the columns that the module needs beyond the builder's
    contextual: ContextualEncoder | None = None  # the encoder, or a part of it
    prompter: Prompter | None = None  # calls a Reranker's two methods

    def run(self, batch: Batch, device: torch.device) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The outputs of Scorer.explain and Scorer.seen, still on the device."""
        with inference():
            graphs = to_device(batch.encoded(self.encoder).graphs.columns, device)
            if self.prompter is None:
                outputs = self.module.explain(graphs, graphs["node_normalisers"])
            else:
                outputs = self.prompter.run(self.module, batch, graphs)
            return (*outputs, self.module.seen(graphs["record_fingerprint"]))


@contextlib.contextmanager
def inference() -> Iterator[None]:
    # The profiling executor spends seconds specialising on shapes that never recur.
    with torch.inference_mode(), torch.jit.optimized_execution(False):
        yield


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


def encoder_for(
    architecture: Architecture, contextual: ContextualEncoder | None, conceptnet: ConceptNet | None
) -> Encoder | None:
    if not architecture.generative:
        return SupportTokens() if architecture.system == "bidaf" else contextual
    paths = conceptnet and PathFinder(conceptnet, longest=2 if architecture.commonsense == "single-hop" else 5)
    return Excerpts(
        contextual, paths, context_tokens=architecture.context_tokens, answer_tokens=architecture.answer_tokens
    )


def conceptnet_in(module: Any, architecture: Architecture) -> ConceptNet | None:
    uses_one = architecture.generative and architecture.commonsense != "none"
    return kept_conceptnet(module.network.commonsense) if uses_one else None


def assemble(module: Any, manifest: Manifest, contextual: ContextualEncoder | None) -> Model:
    encoder = encoder_for(manifest.architecture, contextual, conceptnet_in(module, manifest.architecture))
    return Model(module, manifest, encoder, contextual)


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
        contextual = load_contextual(manifest.architecture.encoder) if manifest.architecture.contextual else None
        return assemble(load_folder(folder)[0], manifest, contextual)
    reader, tokenizer = download(manifest.reranking)
    module = Reranker(load_folder(locate(manifest.reranking.base))[0], reader, manifest.reranking)
    return Model(module.eval(), manifest, prompter=Prompter(manifest.reranking, tokenizer))
