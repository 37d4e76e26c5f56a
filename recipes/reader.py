"""Makes the generative reader's training files, and prints the figures of docs/reader.md.

usage: python -m recipes.reader files DATA WORK_DIR
       python -m recipes.reader vectors DATA FILE
       python -m recipes.reader measure DATA MODEL...
"""

import csv
import random
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
import torch.nn.functional as F
from pycocoevalcap.rouge.rouge import Rouge

from qagn import Predictor, _core
from qagn.encoders.static import WordTable
from qagn.evaluation.intervals import mean_interval
from qagn.evaluation.text import lowered, overlap_scores
from qagn.graph.columns import offsets_of
from qagn.records.writer import write_records
from qagn.systems.generative.conceptnet import read_conceptnet
from recipes.default import Question, questions_in

SPAN_TOKENS = 8
RETROFIT_ROUNDS = 10


def narrativeqa(data: Path, its_set: str) -> list[Question]:
    return questions_in(data / f"narrativeqa/qaps.csv#{its_set}")


def fairy_tales(data: Path) -> Iterator[Question]:
    with (data / "narrativeqa/fairytaleqa-train.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            yield {"question": row["question"], "supports": [row["content"]], "answer": row["answer1"]}


def write_files(data: Path, work: Path) -> None:
    """NarrativeQA's test stories stand in for its training set, and a tenth of them choose the epoch."""
    work.mkdir(parents=True, exist_ok=True)
    stories = narrativeqa(data, "test")
    held_out = [question for question in stories if zlib.crc32(question["document_id"].encode()) % 10 == 0]
    ids = {question["id"] for question in held_out}
    training = [*(question for question in stories if question["id"] not in ids), *fairy_tales(data)]
    write_records(random.Random(0).sample(training, len(training)), work / "stories.jsonl")
    write_records(held_out, work / "held-out.jsonl")


def write_vectors(data: Path, path: Path) -> None:
    """A stand-in for NumberBatch, in its format: the static vectors, retrofitted to ConceptNet (Faruqui et al. 2015).

    Each round puts a concept halfway between its own words' vector and the mean of its neighbours'.
    """
    concepts, _, triples = read_conceptnet(data / "conceptnet/triples.tsv.gz")
    hashes, lengths = _core.word_hashes(concepts)
    words, _ = WordTable.load()(torch.from_numpy(hashes))
    offsets = torch.from_numpy(offsets_of(lengths))
    vectors = own = F.embedding_bag(torch.arange(len(words)), words, offsets, include_last_offset=True)
    edges = np.unique(np.concatenate([triples[:, [0, 2]], triples[:, [2, 0]]]), axis=0)
    neighbours, starts = torch.from_numpy(edges[:, 1]).long(), torch.from_numpy(offsets_of(np.bincount(edges[:, 0])))
    for _ in range(RETROFIT_ROUNDS):
        vectors = (own + F.embedding_bag(neighbours, vectors, starts, include_last_offset=True)) / 2
    vectors = F.normalize(vectors - vectors.mean(0))
    lines = [
        " ".join([concepts[index].replace(" ", "_"), *map("{:.4f}".format, vectors[index].tolist())])
        for index in np.flatnonzero(lengths == 1).tolist()
    ]
    path.write_text("\n".join([f"{len(lines)} {vectors.shape[1]}", *lines, ""]), "utf-8")


def best_overlapping_span(question: Question) -> str:
    """The first run of words that shares the most with the question."""
    words, asked = question["supports"][0].lower().split(), set(question["question"].lower().split())
    spans = (words[start : start + SPAN_TOKENS] for start in range(len(words)))
    return " ".join(max(spans, key=lambda span: len(asked.intersection(span))))


def measure(data: Path, models: list[str]) -> None:
    questions = narrativeqa(data, "valid")
    references = [question["answers"] for question in questions]
    systems = {"best-overlapping span": list(map(best_overlapping_span, questions))}
    systems |= {model: [row.answer or "" for row in Predictor.load(model).predict(questions)] for model in models}
    rouge = {}
    for name, answers in systems.items():
        print(name, f"n = {len(answers)}", overlap_scores(answers, references), flush=True)
        pairs = zip(answers, references, strict=True)
        rouge[name] = [Rouge().calc_score([lowered(a)], list(map(lowered, each))) for a, each in pairs]
    for model in models[1:]:
        gains = [ours - first for ours, first in zip(rouge[model], rouge[models[0]], strict=True)]
        print(f"ROUGE-L, {model} less {models[0]}: {fmean(gains):.4f}", mean_interval(gains))


if __name__ == "__main__":
    command, data, *rest = sys.argv[1:]
    if command == "measure":
        measure(Path(data), rest)
    else:
        {"files": write_files, "vectors": write_vectors}[command](Path(data), Path(*rest))
