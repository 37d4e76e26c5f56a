"""Fits the two weights of the bundled `accurate` model, on the real questions that the default model held out.

usage: python -m recipes.accurate HELD_OUT.jsonl MODEL_DIR
"""

import sys
import tempfile
from pathlib import Path

import msgspec
import torch

from qagn.graph.source import batches_of, open_chunks
from qagn.models.config import Reranking
from qagn.models.saving import BUNDLED, Manifest, read_manifest, write_manifest
from qagn.prediction.predictor import Predictor
from qagn.training.objective import Labels, fit_mixture
from qagn.training.questions import Questions


def save(folder: Path, reranking: Reranking) -> None:
    folder.mkdir(exist_ok=True)
    write_manifest(
        Manifest(
            architecture=read_manifest(BUNDLED / reranking.base).architecture, needs_text=True, reranking=reranking
        ),
        folder,
    )


def main(held_out: Path, model: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        save(Path(scratch), Reranking())
        engines = [Predictor.load(name, "cpu").engine for name in ("default", scratch)]
        batches = [batch for chunk in open_chunks([held_out]) for batch in batches_of(chunk, coreference=True)]
        graph, both = (
            torch.cat([torch.from_numpy(e.score(b).log_probabilities) for b in batches]).clamp(min=-1e4)
            for e in engines
        )
        questions = Questions.build([held_out], Path(scratch, "labels.h5"), coreference=True, refused=print)
        labels = Labels(questions.store.read(0, len(questions)), torch.device("cpu"))
    # With both weights at 1, the difference is the reader's score, up to a constant for each question.
    weights = fit_mixture([(labels, torch.stack([graph, both - graph], 1))]).tolist()
    save(
        model,
        msgspec.structs.replace(Reranking(), graph_weight=round(weights[0], 3), reader_weight=round(weights[1], 3)),
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
