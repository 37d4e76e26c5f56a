"""A module together with whatever must read text on its behalf."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor

from qagn.graph.builder import Batch
from qagn.graph.graphs import Array
from qagn.models.saving import Manifest, load_folder, locate, read_manifest


class TextReader(Protocol):
    """The part of a system that can't be scripted, since it handles strings."""

    tokenizer: str  # as JSON, which an export carries; empty where there is none

    def run(self, module: Any, batch: Batch, graphs: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]: ...


@dataclass(frozen=True)
class Model:
    module: Any  # eager or scripted
    manifest: Manifest
    text_reader: TextReader | None = None

    def run(self, batch: Batch, device: torch.device) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The outputs of Scorer.explain and Scorer.seen, still on the device."""
        # The profiling executor spends seconds specialising on shapes that never recur.
        with torch.inference_mode(), torch.jit.optimized_execution(False):
            graphs = to_device(batch.graphs.columns, device)
            if self.text_reader is None:
                outputs = self.module.explain(graphs, graphs["node_normalisers"])
            else:
                outputs = self.text_reader.run(self.module, batch, graphs)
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


def load_eager(folder: Path) -> Model:
    manifest = read_manifest(folder)
    if manifest.reranking is not None:
        from qagn.models.reranker import Prompter, Reranker, download

        reader, tokenizer = download(manifest.reranking)
        module = Reranker(load_folder(locate(manifest.reranking.base))[0], reader, manifest.reranking)
        return Model(module.eval(), manifest, Prompter(manifest.reranking, tokenizer))
    return Model(load_folder(folder)[0], manifest)


def text_reader_of_export(module: Any, manifest: Manifest, tokenizer: str) -> TextReader | None:
    if manifest.reranking is not None:
        from qagn.models.reranker import Prompter

        return Prompter(manifest.reranking, tokenizer)
    return None
