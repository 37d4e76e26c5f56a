"""Trains, calibrates and scores the bundled extractor.

usage: python -m recipes.extractor train DATA MODEL_DIR
       python -m recipes.extractor calibrate DATA MODEL_DIR
       python -m recipes.extractor score DATA MODEL [QUESTIONS_OF_EACH_SET [SET...]]
"""

import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize

import qagn
from qagn.evaluation.text import exact_match, f1, score_interval
from qagn.records.record import Record, parse_record
from qagn.records.rows import Row
from qagn.systems.extractor.answers import SILENCE, log_odds
from qagn.systems.saving import CONFIG, WEIGHTS, load_folder, read_tensors, write_tensors
from qagn.systems.system import Runtime
from recipes import extractor_questions
from recipes.extractor_questions import Fields, holds, is_held_out, read, sentences_of

SETS = ("hotpotqa", "2wikimultihopqa", "musique")
SHARE_MADE_SILENT = 0.2


def train(data: Path, model: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        questions, valid = Path(scratch, "questions.jsonl"), Path(scratch, "valid.jsonl")
        extractor_questions.main(data, questions)
        valid.write_text("".join(json.dumps(r) + "\n" for r in read(data / "multihop/tune/hotpotqa.jsonl.gz")[:200]))
        options = ["--preset", "extractor", "--set", "epochs=1", "--valid", valid, "-o", model]
        subprocess.run([sys.executable, "-m", "qagn", "train", questions, *options], check=True)
    write_tensors({name: tensor.half() for name, tensor in read_tensors(model / WEIGHTS).items()}, model / WEIGHTS)
    calibrate(data, model)


def as_record(fields: Fields) -> Record:
    record = parse_record(fields, None, 0)
    assert isinstance(record, Record), record
    return record


def calibration_records(data: Path) -> Iterator[Record]:
    """Questions that training never saw. A fifth lose the text that holds their answer, so that silence is right."""
    chains = read(data / "multihop/train/2wikimultihopqa.jsonl.gz")
    sets = [
        read(data / "multihop/tune/hotpotqa.jsonl.gz")[200:560],
        read(data / "multihop/tune/musique.jsonl.gz")[::3],
        [fields for fields in chains if extractor_questions.is_held_out_chain(fields)][:170],
        read(data / "squad/dev.jsonl.gz")[::90],
    ]
    chance = random.Random(0)
    for record in (as_record(fields) for questions in sets for fields in questions):
        answer = record.answers[0]
        if chance.random() < SHARE_MADE_SILENT and answer not in ("yes", "no") and not holds(record.query, answer):
            kept = [" ".join(s for s in sentences_of(text) if answer not in s) for text in record.supports]
            if not any(answer in title for title in record.titles):
                record = replace(record, supports=tuple(kept), fields={"answers": []})
        yield record
    queries = [fields for fields in read(data / "relations/train.jsonl.gz") if is_held_out(fields["supports"][0])]
    yield from map(as_record, queries[::3])


def fit_scaling(points: list[tuple[float, bool]]) -> tuple[float, float]:
    """Logistic regression, pulled towards no change so that a rare route keeps a sane one."""
    odds, right = np.array([log_odds(p) for p, _ in points]), np.array([is_right for _, is_right in points])

    def loss(scaling: Any) -> float:
        z = scaling[0] * odds + scaling[1]
        return float((np.logaddexp(0, z) - right * z).sum() + (scaling[0] - 1) ** 2 + scaling[1] ** 2 / 2)

    slope, intercept = minimize(loss, [1.0, 0.0]).x
    return round(max(float(slope), 0.1), 3), round(float(intercept), 3)


def calibrate(data: Path, model: Path) -> None:
    """An answer is right if it is an exact match."""
    (extractor := load_folder(model)).ready(Runtime())
    records, points = list(calibration_records(data)), defaultdict(list)
    for record, found in zip(records, extractor.find(records)[1], strict=True):
        if found.options:
            points[found.route].append((found.probability, exact_match(found.text, record.answers)))
        if found.is_a_guess:
            points[SILENCE].append((found.silence, not record.answers))
    manifest = json.loads((model / CONFIG).read_bytes())
    manifest["architecture"]["calibration"] = {route: fit_scaling(points[route]) for route in sorted(points)}
    (model / CONFIG).write_text(json.dumps(manifest, indent=2) + "\n")


def percent(values: list[float]) -> str:
    if not values:
        return "none"
    low, high = score_interval(values)
    return f"{100 * np.mean(values):.1f} ({100 * low:.1f} to {100 * high:.1f})"


def confident(rows: list[Row], golds: list[list[str]]) -> str:
    pairs = [(row, gold) for row, gold in zip(rows, golds, strict=True) if row.answer and (row.probability or 0) >= 0.9]
    return f"{len(pairs)} | {percent([float(exact_match(row.answer, gold)) for row, gold in pairs])}"


def relation_f1(rows: list[Row], golds: list[list[str]]) -> str:
    """Precision is over the answers given, and recall over the queries that have one. The interval is a bootstrap's."""
    counts = np.array(
        [
            (bool(r.answer) and exact_match(r.answer, g), bool(r.answer), bool(g))
            for r, g in zip(rows, golds, strict=True)
        ]
    )
    draws = np.random.default_rng(0).integers(len(counts), size=(2000, len(counts)))
    right, given, stated = np.concatenate([counts.sum(0, keepdims=True), counts[draws].sum(1)]).T
    scores = 200 * right / (given + stated)
    return "{:.1f} ({:.1f} to {:.1f})".format(scores[0], *np.percentile(scores[1:], [2.5, 97.5]))


def sample_of(questions: list[Fields], most: int | None) -> list[Fields]:
    return random.Random(0).sample(questions, most) if most and most < len(questions) else questions


def score(data: Path, model: str, most: int | None, names: Sequence[str]) -> None:
    print("| Set | n | F1 | Exact match | No answer, % | Answers at 0.9 or more | Right among those |")
    print("|---|--:|---|---|--:|--:|---|")
    for name in names:
        if name in SETS:
            questions = sample_of(read(data / f"multihop/{name}.jsonl.gz"), most)
            predictor = qagn.Predictor.load(model, corpus=data / f"multihop/corpora/{name}.jsonl.gz")
            rows = list(predictor.predict([{"question": fields["question"]} for fields in questions]))
        else:
            questions = sample_of(read(data / "relations/valid.jsonl.gz"), most)
            rows = list(qagn.Predictor.load(model).predict(questions))
        golds = [as_record(fields).answers for fields in questions]
        given = [(row.answer or "", gold) for row, gold in zip(rows, golds, strict=True)]
        if name in SETS:
            scores = (
                f"{percent([f1(*pair) for pair in given])} | {percent([float(exact_match(*pair)) for pair in given])}"
            )
        else:
            scores = f"{relation_f1(rows, golds)} | "
        blank = 100 * np.mean([row.answer is None for row in rows])
        print(f"| {name} | {len(rows)} | {scores} | {blank:.1f} | {confident(rows, golds)} |", flush=True)


if __name__ == "__main__":
    command, folder, target, *more = sys.argv[1:]
    if command == "score":
        score(Path(folder), target, int(more[0]) if more else None, more[1:] or (*SETS, "relations"))
    else:
        {"train": train, "calibrate": calibrate}[command](Path(folder), Path(target))
