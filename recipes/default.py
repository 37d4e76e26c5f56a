"""Trains the bundled default model from the project's data folder. docs/model-card.md explains each step.

usage: python -m recipes.default DATA MODEL_DIR [WORK_DIR]

Finished steps in WORK_DIR are reused. The word table in MODEL_DIR is kept; delete it to distil it again.
"""

import random
import shutil
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import torch

from qagn import _core
from qagn.cli.terminal import Terminal
from qagn.corpus.construct import Construction, construct, cut
from qagn.corpus.documents import read_passages
from qagn.corpus.facts import Fact, read_facts
from qagn.corpus.index import Corpus
from qagn.corpus.indexing import plain_title
from qagn.corpus.titles import Pages
from qagn.records.masking import mask
from qagn.records.reader import read_objects, read_records
from qagn.records.record import Record
from qagn.records.writer import write_records
from qagn.systems.saving import CONFIG, WEIGHTS, WORDS, write_tensors
from qagn.training.presets import configure
from qagn.training.run import train
from recipes.reworded import restore

Question = dict[str, Any]
WORD_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

LIKE_WIKIHOP = Construction(per_answer=30, per_relation=7000, hidden=0.4, thinning=True, rounds=3)
# WikiHop never asks what the subject's own support states, and alone would teach a model to reject such an answer.
STATED = Construction(
    direct=1, hidden=0, stated_only=True, supports=(2, 7), per_answer=20, per_relation=2500, thinning=True
)
# And these keep it from taking whatever that support mentions, when there are few supports.
NEARBY = Construction(direct=0, hidden=0.4, supports=(2, 7), per_answer=30, per_relation=4000, rounds=2)

READING = "epochs=1 calibrate=false"
RECALL = "epochs=13 patience=0 only=recall learning_rate=0.01 weight_decay=1 vector_dropout=0.5"
ADAPTING = "epochs=4 patience=0 batch_size=32 real_repeats=1 learning_rate=0.001 vector_dropout=0.2 dropout=0.1"


def questions_in(path: Path) -> list[Question]:
    return [question for question, _ in read_objects(path)]


def records_in(path: Path) -> Iterator[Record]:
    return (record for record in read_records(path) if isinstance(record, Record))


def is_held_out(title: str) -> bool:
    return zlib.crc32(title.encode()) % 10 == 0


def usable_facts(data: Path, relations: Counter[str]) -> list[Fact]:
    """Those with WikiHop's relations, less the held-out titles' and any about a question that is reported on."""
    reported = {_core.name_hash(q["query"].partition(" ")[2]) for q in questions_in(data / "wikihop/valid.jsonl")}
    return [
        fact
        for fact in read_facts(data / "wikipedia/facts.tsv.gz")
        if relations[fact.relation] >= 3
        and not is_held_out(fact.subject)
        and _core.name_hash(plain_title(fact.subject)[0]) not in reported
    ]


def real_questions(data: Path) -> list[Question]:
    """All the real questions with supports that may be trained on, each once.

    Those from WikiHop's development set come first. They are the ones to hold out, as flan-t5 has seen the others.
    """
    whole, selected, reworded, without_supports = (
        questions_in(data / f"wikihop/{name}.jsonl")
        for name in ("train", "train-selected", "train-reworded", "train-no-supports")
    )
    known = [question["candidates"] for question in whole]
    restored = [q for q in restore(reworded, selected, without_supports) if q["candidates"] not in known]
    return random.Random(0).sample(selected, len(selected)) + whole + restored


def lead_questions(corpus: Corpus, facts: list[Fact], relations: Counter[str]) -> Iterator[Question]:
    """The subject's opening sentences alone, with other subjects' answers as distractors.

    They teach what an opening implies ("bass guitar player": bassist), from the facts that no link leads to.
    """
    generator, pages = random.Random(0), Pages(corpus)
    asked: Counter[object] = Counter()
    true, answers, kept = defaultdict(set), defaultdict(list), []
    for subject, relation, value in generator.sample(facts, len(facts)):
        answer = value.lower()
        true[subject, relation].add(answer)
        if asked[relation, answer] >= 60 or asked[relation] >= 25 * relations[relation]:
            continue
        if relations[relation] >= 15 and (number := pages.find(subject)) is not None:
            text = cut(pages.linked(number), generator.randint(1, 3)).page.text
            if answer not in text.lower():
                asked.update([relation, (relation, answer)])
                answers[relation].append(answer)
                kept.append((subject, relation, answer, text))
    for subject, relation, answer, text in kept:
        distractors = set(generator.choices(answers[relation], k=10)) - true[subject, relation]
        question = {"query": f"{relation} {plain_title(subject)[0]}", "candidates": sorted(distractors | {answer})}
        yield question | {"answer": answer, "supports": [text], "constructed": True}


def with_few_supports(path: Path) -> list[Question]:
    """No more than WikiHop's least, so that they contradict none of its questions."""
    return [question for question in questions_in(path) if len(question["supports"]) <= 3]


def masked(path: Path) -> Iterator[Question]:
    generator = random.Random(0)
    return (mask(record, generator) | {"constructed": True} for record in records_in(path))


def main(data: Path, model: Path, work: Path = Path("build/default")) -> None:
    work.mkdir(parents=True, exist_ok=True)
    model.mkdir(parents=True, exist_ok=True)
    corpus_path, without_supports = data / "wikipedia/corpus.jsonl.gz", data / "wikihop/train-no-supports.jsonl"
    if not (model / WORDS).exists():
        from qagn.encoders.distil import distil

        texts = (f"{passage.title} {passage.text}" for passage in read_passages(corpus_path, print))
        write_tensors(distil(texts, encoder=WORD_ENCODER), model / WORDS)

    def made(name: str, questions: Callable[[], Iterable[Question]]) -> Path:
        if not (work / name).exists():
            print(f"{name}: {write_records(questions(), work / name):,} questions", file=sys.stderr)
        return work / name

    relations = Counter(record.query.split()[0] for record in records_in(without_supports))
    facts, corpus = usable_facts(data, relations), Corpus(corpus_path)
    constructed = made(
        "constructed.jsonl", lambda: construct(corpus, facts, LIKE_WIKIHOP, records_in(without_supports))
    )
    stated = made("stated.jsonl", lambda: construct(corpus, facts, STATED, records_in(without_supports)))
    nearby = made("nearby.jsonl", lambda: construct(corpus, facts, NEARBY, records_in(without_supports)))
    smallest = made("smallest.jsonl", lambda: [*with_few_supports(stated)[:100], *with_few_supports(nearby)[:100]])
    leads = made("leads.jsonl", lambda: lead_questions(corpus, facts, relations))
    constructed_masked = made("constructed-masked.jsonl", lambda: masked(constructed))
    real = made("real.jsonl", lambda: real_questions(data)[100:])
    real_masked = made("real-masked.jsonl", lambda: masked(real))
    held_out = made("held-out.jsonl", lambda: real_questions(data)[:100])

    def stage(name: str, inputs: list[Path], init: Path | None, settings: str) -> Path:
        if not (work / name / CONFIG).exists():
            with Terminal("steps") as progress:
                config = configure("default", settings.split(), init)
                config[0].words = model / WORDS
                options: dict[str, Any] = {"init": init} if init else {"facts": facts}
                train(
                    inputs, [held_out], work / name, *config, device=torch.device("cpu"), progress=progress, **options
                )
        return work / name

    trained = stage(
        "reading", [constructed, stated, nearby, leads, constructed_masked, without_supports], None, READING
    )
    trained = stage("recall", [without_supports], trained, RECALL)
    trained = stage("adapted", [real, real_masked, smallest], trained, ADAPTING)
    for name in (CONFIG, WEIGHTS):
        shutil.copyfile(trained / name, model / name)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
