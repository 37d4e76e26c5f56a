"""Makes the generative reader's training files, and prints the figures of docs/reader.md.

usage: python -m recipes.reader files DATA WORK_DIR
       python -m recipes.reader measure DATA MODEL...
"""

import csv
import random
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from pycocoevalcap.rouge.rouge import Rouge

from qagn import Predictor
from qagn.evaluation.intervals import mean_interval
from qagn.evaluation.text import lowered, overlap_scores
from qagn.records.writer import write_records
from recipes.default import Question, questions_in

SPAN_TOKENS = 8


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
    write_files(Path(data), Path(*rest)) if command == "files" else measure(Path(data), rest)
