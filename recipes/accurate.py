"""Fits the two weights of the bundled `accurate` model, on the real questions that the default model held out.

usage: python -m recipes.accurate HELD_OUT.jsonl MODEL_DIR
"""

import sys
from pathlib import Path

import torch

from qagn.graph.batch import Batch
from qagn.graph.columns import Columns
from qagn.layers.devices import CPU
from qagn.systems.candidates.labels import Labels, fit_mixture, labelled
from qagn.systems.rerank.system import RerankSystem
from qagn.systems.saving import load_folder, locate, save_folder
from qagn.systems.system import Runtime
from recipes.default import records_in


def main(held_out: Path, model: Path) -> None:
    batch, graph_model = Batch(list(records_in(held_out))), load_folder(locate("default"))
    (reranker := RerankSystem(RerankSystem.Config())).restore({})
    reranker.ready(Runtime())
    parts = list(graph_model.built(batch))
    graph, both = (
        torch.cat([system.probe(part)[1].log() for part in parts]).clamp(min=-1e4) for system in (graph_model, reranker)
    )
    labels = Labels(Columns.join([labelled(part, print) for part in parts]), CPU)
    # With both weights at 1, the difference is the language model's score, up to a constant for each question.
    weights = [round(weight, 3) for weight in fit_mixture([(labels, torch.stack([graph, both - graph], 1))]).tolist()]
    reranker.config = RerankSystem.Config(graph_weight=weights[0], language_model_weight=weights[1])
    save_folder(reranker, model)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
