"""A loaded model on its device: graphs in, NumPy scores out."""

from pathlib import Path
from typing import NamedTuple

import torch

from qagn.graph.builder import Batch
from qagn.graph.graphs import Array
from qagn.models.export import load_export, script
from qagn.models.saving import load_folder


class Scores(NamedTuple):
    log_probabilities: Array  # one for each candidate
    node_scores: Array
    attention: Array  # one for each node
    seen: Array  # one for each record


class Engine:
    def __init__(self, path: Path, device: torch.device, precision: str) -> None:
        if path.is_dir():
            scorer, self.manifest = load_folder(path)
            self._module = script(scorer).to(device)
        else:
            module, self.manifest = load_export(path)
            self._module = module.to(device)
        self.device, self.precision = device, "float32"

    def score(self, batch: Batch) -> Scores:
        tensors = {name: torch.from_numpy(values).to(self.device) for name, values in batch.graphs.columns.items()}
        # The profiling executor spends seconds specialising on shapes that never recur.
        with torch.inference_mode(), torch.jit.optimized_execution(False):
            outputs = self._module.explain(tensors, tensors["node_normalisers"])
            seen = self._module.seen(tensors["record_fingerprint"])
        return Scores(*(output.cpu().numpy() for output in (*outputs, seen)))
