"""Fits the four numbers of the bundled `accurate`, on questions that no model of ours was trained on.

usage: python -m recipes.accurate DATA HELD_OUT.jsonl MODEL_DIR
"""

import itertools
import sys
from pathlib import Path

import torch
from msgspec.structs import replace

from qagn import Predictor
from qagn.evaluation.text import exact_match
from qagn.graph.batch import Batch
from qagn.graph.columns import Columns
from qagn.layers.devices import CPU
from qagn.systems.candidates.labels import Labels, fit_mixture, labelled
from qagn.systems.extractor.consulting import REREAD
from qagn.systems.rerank.system import RerankSystem
from qagn.systems.saving import load_folder, locate, save_folder
from qagn.systems.system import Runtime
from recipes.default import questions_in
from recipes.extractor import as_record, fit_scaling, read

CONFIG = RerankSystem.Config(
    language_model="google/flan-t5-large",
    revision="0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a",
    supports=7,
    support_tokens=90,
    by_sentence=True,
)
SURE = 0.85
ENGLISH_QUESTIONS = {"hotpotqa": 60, "musique": 30}


def mixing_weights(reranker: RerankSystem, held_out: Path) -> list[float]:
    """On the questions that they will be used for, those that the graph isn't sure of."""
    questions = questions_in(held_out)
    rows = Predictor.load().predict(questions)
    batch = Batch([as_record(q) for q, row in zip(questions, rows, strict=True) if (row.probability or 0) <= SURE])
    graph_model = load_folder(locate("default"))
    parts = list(graph_model.built(batch))
    graph, both = (
        torch.cat([system.probe(part)[1].log() for part in parts]).clamp(min=-1e4) for system in (graph_model, reranker)
    )
    labels = Labels(Columns.join([labelled(part, print) for part in parts]), CPU)
    # With both weights at 1, the difference is the language model's score, up to a constant for each question.
    return [round(weight, 3) for weight in fit_mixture([(labels, torch.stack([graph, both - graph], 1))]).tolist()]


def calibration(reranker: RerankSystem, data: Path) -> tuple[float, float]:
    (extractor := load_folder(locate("extractor"))).ready(Runtime())
    extractor.adviser = reranker.adviser
    tuning = (read(data / f"multihop/tune/{name}.jsonl.gz")[:count] for name, count in ENGLISH_QUESTIONS.items())
    records = list(map(as_record, itertools.chain(*tuning)))
    found = zip(records, extractor.find(records)[1], strict=True)
    return fit_scaling(
        [(f.probability, exact_match(f.text, r.answers)) for r, f in found if f.route == REREAD and f.options]
    )


def main(data: Path, held_out: Path, model: Path) -> None:
    (reranker := RerankSystem(CONFIG)).restore({})
    reranker.ready(Runtime())
    graph_weight, language_model_weight = mixing_weights(reranker, held_out)
    fitted = {"graph_weight": graph_weight, "language_model_weight": language_model_weight}
    reranker.config = replace(CONFIG, sure=SURE, calibration=calibration(reranker, data), **fitted)
    save_folder(reranker, model)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
