"""Trains the bundled default model from the project's data folder. docs/model-card.md explains each step.

usage: python -m recipes.default DATA MODEL_DIR [WORK_DIR]

Finished steps in WORK_DIR are reused. The word table in MODEL_DIR is kept; delete it to distil it again.
"""

import functools
import random
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from qagn import _core
from qagn.cli.terminal import Terminal
from qagn.corpus.construct import Construction, completion_questions, construct, cut
from qagn.corpus.documents import read_passages
from qagn.corpus.facts import Fact, read_facts
from qagn.corpus.index import Corpus, save_index
from qagn.corpus.indexing import plain_title
from qagn.corpus.titles import Pages
from qagn.layers.devices import CPU
from qagn.records.inputs import read_objects, read_records
from qagn.records.masking import mask
from qagn.records.progress import Progress
from qagn.records.record import Record
from qagn.records.writer import write_records
from qagn.systems.saving import CONFIG, WEIGHTS, WORDS, read_manifest, read_weights, write_tensors
from qagn.training.presets import configure
from qagn.training.run import train
from recipes.reading import real
from recipes.reading.invented import Inventor, Question
from recipes.reworded import restore

WORD_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

LIKE_WIKIHOP = Construction(per_answer=30, per_relation=7000, hidden=0.4, thinning=True, rounds=3)
# WikiHop never asks what the subject's own support states, and alone would teach a model to reject such an answer.
STATED = Construction(
    direct=1, hidden=0, stated_only=True, supports=(2, 7), per_answer=20, per_relation=2500, thinning=True
)
# And these keep it from taking whatever that support mentions, when there are few supports.
NEARBY = Construction(direct=0, hidden=0.4, supports=(2, 7), per_answer=30, per_relation=4000, rounds=2)

INVENTED = 200_000
# The reader's further rounds: how many questions on new pages, and the learning rate.
ROUNDS = ((300_000, 0.004), (360_000, 0.005), (150_000, 0.0025), (100_000, 0.002), (60_000, 0.002))

GRAPH = "window_width=0 epochs=1 calibrate=false"
RECALL = "epochs=13 patience=0 only=recall learning_rate=0.01 weight_decay=1 vector_dropout=0.5"
ADAPTING = "epochs=4 patience=0 batch_size=32 real_repeats=1 learning_rate=0.001 vector_dropout=0.2 dropout=0.1"
READER = (
    "window_width=64 sure_chain=1 wariness=2 only=reader epochs=2 batch_size=128 learning_rate=0.006 vector_dropout=0.1"
)
READER_AGAIN = "only=reader epochs=1 batch_size=128 vector_dropout=0.05"
ARBITER = "only=arbiter patience=0 batch_size=128 real_repeats=8 learning_rate=0.004 dropout=0 vector_dropout=0"


def questions_in(path: Path) -> list[Question]:
    return [question for question, _ in read_objects(path)]


def records_in(path: Path) -> Iterator[Record]:
    return (record for record in read_records(path) if isinstance(record, Record))


def is_held_out(title: str) -> bool:
    return zlib.crc32(title.encode()) % 10 == 0


def usable_facts(data: Path) -> list[Fact]:
    """All but the held-out titles', and any about a question that is reported on."""
    reported = {_core.name_hash(q["query"].partition(" ")[2]) for q in questions_in(data / "wikihop/valid.jsonl")}
    is_usable = functools.cache(lambda s: not is_held_out(s) and _core.name_hash(plain_title(s)[0]) not in reported)
    return [fact for fact in read_facts(data / "wikipedia/facts.tsv.gz") if is_usable(fact.subject)]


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


def shortened(questions: Iterable[Question]) -> Iterator[Question]:
    """Real text, cut to the size of the invented pages, so that being short is no sign that the graph can't help."""
    generator = random.Random(0)
    for question in questions:
        for sentences in (1, 2, 3):
            supports = [
                text[: _core.sentences(text)[:sentences][-1][1]] for text in question["supports"] if text.strip()
            ]
            text, answer = " ".join(supports).lower(), question["answer"]
            rivals = [name for name in question["candidates"] if name != answer and name in text]
            if answer in text and rivals:
                candidates = sorted([answer, *generator.sample(rivals, min(len(rivals), generator.randint(1, 4)))])
                mentioning = [s for s in supports if any(name in s.lower() for name in candidates)]
                home = [s for s in supports if question["query"].split()[-1] in s.lower() and s not in mentioning]
                yield question | {"candidates": candidates, "supports": [*home, *mentioning]}


def masked(path: Path) -> Iterator[Question]:
    generator = random.Random(0)
    return (mask(record, generator) | {"constructed": True} for record in records_in(path))


def unsupported(questions: Iterable[Question]) -> Iterator[Question]:
    """With no supports and an invented subject, any candidate is as likely as another."""
    generator = random.Random(0)
    for question in questions:
        yield question | {"supports": [], "answer": generator.choice(question["candidates"]), "stated": False}


class Recipe:
    """Each step writes a file or a training folder in `work`, unless it is there already."""

    def __init__(self, data: Path, words: Path, work: Path) -> None:
        self.data, self.words, self.work = data, words, work
        self.without_supports = data / "wikihop/train-no-supports.jsonl"
        self.relations = Counter(record.query.split()[0] for record in records_in(self.without_supports))
        self.all_facts = usable_facts(data)
        self.facts = [fact for fact in self.all_facts if self.relations[fact.relation] >= 3]
        self.real = self.made("real", lambda: real_questions(data)[100:])
        self.held_out = self.made("held-out", lambda: real_questions(data)[:100])

    @functools.cached_property
    def corpus(self) -> Corpus:
        if not (index := self.work / "wikipedia.index").exists():
            save_index(self.data / "wikipedia/corpus.jsonl.gz", index, print, Progress())
        return Corpus(index)

    @functools.cached_property
    def leads(self) -> dict[str, str]:
        """Of the subjects of facts."""
        subjects = {fact.subject for fact in self.all_facts}
        rows = (row for row, _ in read_objects(self.data / "wikipedia/corpus.jsonl.gz"))
        return {row["title"]: row["text"] for row in rows if row["title"] in subjects}

    def made(self, name: str, questions: Callable[[], Iterable[Question]]) -> Path:
        if not (path := self.work / f"{name}.jsonl").exists():
            print(f"{name}: {write_records(questions(), path):,} questions", file=sys.stderr)
        return path

    def constructed(self, shape: Construction, most: int | None = None) -> Iterator[Question]:
        return islice(construct(self.corpus, self.facts, shape, records_in(self.without_supports)), most)

    def invented(self, count: int, seed: int) -> Iterator[Question]:
        return islice(Inventor(self.all_facts, *real.common_words(self.leads), seed).questions(), count)

    def stage(self, name: str, inputs: list[Path], valid: list[Path], settings: str, **options: Any) -> Path:
        if not (self.work / name / CONFIG).exists():
            with Terminal("steps") as progress:
                config = configure(None, settings.split(), options.get("init"))
                config[0].words = self.words
                train(inputs, valid, self.work / name, *config, device=CPU, progress=progress, **options)
        return self.work / name

    def graph(self) -> Path:
        """Pos-QAGN and the answer statistics, for WikiHop."""
        if (self.work / "adapted" / CONFIG).exists():
            return self.work / "adapted"
        constructed = self.made("constructed", lambda: self.constructed(LIKE_WIKIHOP))
        stated = self.made("stated", lambda: self.constructed(STATED))
        nearby = self.made("nearby", lambda: self.constructed(NEARBY))
        smallest = self.made("smallest", lambda: [*with_few_supports(stated)[:100], *with_few_supports(nearby)[:100]])
        leads = self.made("leads", lambda: lead_questions(self.corpus, self.facts, self.relations))
        constructed_masked = self.made("constructed-masked", lambda: masked(constructed))
        real_masked = self.made("real-masked", lambda: masked(self.real))

        inputs, valid = [constructed, stated, nearby, leads, constructed_masked, self.without_supports], [self.held_out]
        trained = self.stage("graph", inputs, valid, GRAPH, facts=self.facts)
        trained = self.stage("recall", [self.without_supports], valid, RECALL, init=trained)
        return self.stage("adapted", [self.real, real_masked, smallest], valid, ADAPTING, init=trained)

    def statements(self) -> tuple[list[Path], list[Path]]:
        """Records that say what is stated, real and then invented, to train on and to hold out."""

        @functools.cache
        def on_real_text() -> list[Question]:
            others = (read(self.data) for read in (real.from_sentences, real.from_documents, real.from_chains))
            questions = [*real.from_leads(self.leads, self.all_facts), *chain.from_iterable(others)]
            return random.Random(0).sample(questions, len(questions))

        inputs = [
            self.made("statements", lambda: real.with_lookalikes(on_real_text()[1500:])),
            self.made("links", lambda: real.from_links(self.constructed(NEARBY, 8000))),
            self.made("invented", lambda: self.invented(INVENTED, seed=0)),
        ]
        valid = [
            self.made("statements-valid", lambda: on_real_text()[:1500]),
            self.made("invented-valid", lambda: self.invented(1500, seed=1)),
        ]
        return inputs, valid

    def mixture(self, statements: Path) -> tuple[list[Path], list[Path]]:
        """Every kind of record that the model is for, to train on and to hold out."""
        known = [fact for fact in self.all_facts if not is_held_out(fact.object)]
        uncapped = Construction(per_answer=len(known))
        kinds: dict[str, Callable[[], Iterable[Question]]] = {
            "completion": lambda: completion_questions(self.corpus, known, uncapped),
            "like-wikihop": lambda: self.constructed(LIKE_WIKIHOP, 4000),
            "stated-few": lambda: self.constructed(STATED, 5000),
            "nearby-few": lambda: self.constructed(NEARBY, 5000),
            # The reader doubts many of these, and is still right about which candidate is the likelier.
            "statements-few": lambda: (q for q in questions_in(statements)[-12_000:] if q["stated"]),
            "invented-more": lambda: self.invented(16_000, seed=2),
            "unsupported": lambda: unsupported(self.invented(1200, seed=3)),
        }
        real_masked = self.made("real-masked", lambda: masked(self.real))
        inputs = [self.real, real_masked, real_masked]
        valid = [self.held_out, self.made("held-out-masked", lambda: masked(self.held_out))]
        for name, make in kinds.items():
            questions = functools.cache(lambda make=make: list(make()))  # type: ignore[misc]
            inputs.append(self.made(name, lambda: questions()[200:]))  # noqa: B023 (called at once, as is the next)
            valid.append(self.made(f"{name}-valid", lambda: questions()[:200]))  # noqa: B023
        return [*inputs, self.made("no-supports", lambda: questions_in(self.without_supports)[:500])], valid

    def reader(self) -> Path:
        """In rounds on new pages, while the graph stays as it is."""
        (statements, links, invented), valid = self.statements()
        trained = self.stage("reader", [statements, links, invented], valid, READER, init=self.graph())
        for number, (count, rate) in enumerate(ROUNDS, 1):
            fresh = self.made(f"invented-{number}", functools.partial(self.invented, count, seed=3 + number))
            settings = f"{READER_AGAIN} learning_rate={rate}"
            trained = self.stage(f"reader-{number}", [statements, links, fresh], valid, settings, init=trained)
        return trained

    def arbiters(self) -> list[Path]:
        """The first leans to the reader, and the second, on more short real text, to the graph."""
        inputs, valid = self.mixture(self.statements()[0][0])
        short = self.made("shortened", lambda: shortened(self.constructed(NEARBY, 8000)))
        start = self.stage("arbiter", inputs, valid, f"{ARBITER} epochs=2", init=self.reader(), facts=self.all_facts)
        options = {"init": start, "facts": self.all_facts}
        return [
            self.stage("arbiter-long", inputs, valid, f"{ARBITER} epochs=5", **options),
            self.stage("arbiter-short", [*inputs, short, short], valid, f"{ARBITER} epochs=1", **options),
        ]


def main(data: Path, model: Path, work: Path = Path("build/default")) -> None:
    work.mkdir(parents=True, exist_ok=True)
    model.mkdir(parents=True, exist_ok=True)
    if not (model / WORDS).exists():
        from recipes.distil import distil

        passages = read_passages(data / "wikipedia/corpus.jsonl.gz", print)
        write_tensors(distil((f"{p.title} {p.text}" for p in passages), encoder=WORD_ENCODER), model / WORDS)
    trained, other = Recipe(data, model / WORDS, work).arbiters()
    weights, others = read_weights(trained), read_weights(other)
    means = {name: (weights[name] + others[name]) / 2 for name in weights if name.startswith(("arbiter.", "mixture"))}
    write_tensors(weights | means, model / WEIGHTS)
    # The last stages had little dropout, as most of the model was fixed. Whoever starts from it will want some.
    manifest = read_manifest(trained)
    manifest.architecture |= {"dropout": 0.1, "vector_dropout": 0.2}
    (model / CONFIG).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
