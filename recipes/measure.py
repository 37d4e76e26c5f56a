"""Prints the figures of docs/model-card.md.

usage: python -m recipes.measure DATA INDEX [MODEL...]

INDEX is `qagn index` of the data's Wikipedia corpus.
"""

import dataclasses
import random
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from qagn import Predictor
from qagn.corpus.construct import Construction, construct
from qagn.corpus.facts import read_facts
from qagn.corpus.index import Corpus
from qagn.evaluation.intervals import mcnemar
from qagn.evaluation.metrics import summarise
from qagn.evaluation.outcomes import Outcome, Pairing
from qagn.records.writer import write_records
from recipes.completion import share
from recipes.default import STATED, is_held_out, masked, questions_in, records_in
from recipes.reading.checks import checks
from recipes.reading.invented import Question

EVERY_CANDIDATE = 1000


def outcomes_of(predictor: Predictor, questions: list[Question]) -> list[Outcome]:
    with tempfile.TemporaryDirectory() as folder:
        rows, gold = Path(folder, "rows"), Path(folder, "gold")
        write_records((row.to_dict() for row in predictor.predict(questions, top_k=EVERY_CANDIDATE)), rows)
        write_records(questions, gold)
        return [outcome for _, _, outcome in Pairing(rows, gold)]


def describe(scores: dict[str, Any]) -> str:
    return "{:.1%} ({:.1%} to {:.1%}, n = {})".format(scores["accuracy"], *scores["interval"], scores["count"])


def show(label: str, outcomes: list[Outcome], against: list[Outcome] | None = None) -> list[Outcome]:
    scores = summarise(outcomes)
    line = f"{label}: {describe(scores)}"
    if scores["nll"] is not None:
        line += ", top-2 {top2:.1%}, top-5 {top5:.1%}, NLL {nll:.3f}, ECE {calibration_error:.1%}".format(**scores)
        if (sure := next(row for row in scores["coverage"] if row["threshold"] == 0.9))["count"]:
            line += f"; {sure['coverage']:.1%} get 0.9 or more, of which {describe(sure)} are right"
    if against:
        line += "; paired: {} to {}, p = {:.2g}".format(
            *mcnemar([o.right for o in outcomes], [o.right for o in against])
        )
    print(line, flush=True)
    return outcomes


def show_faithfulness(predictor: Predictor, questions: list[Question]) -> None:
    """How far the answer's probability falls without its evidence's supports, and without as many others."""
    generator, drops = random.Random(0), []
    for question, row in zip(questions, predictor.predict(questions, explain=True), strict=True):
        shown = {span.support for span in row.evidence or ()}
        others = [support for support in range(len(question["supports"])) if support not in shown]
        if shown and len(others) >= len(shown):
            removals: Iterable[Any] = (shown, generator.sample(others, len(shown)))
            cut = [
                question | {"supports": [s for i, s in enumerate(question["supports"]) if i not in gone]}
                for gone in removals
            ]
            rankings = (after.ranking for after in predictor.predict(cut, top_k=EVERY_CANDIDATE))
            drops.append(
                [
                    row.probability - next(r.probability for r in ranking if r.candidate == row.answer)
                    for ranking in rankings
                ]
            )
    for label, values in zip(("the evidence", "as many others"), zip(*drops, strict=True), strict=True):
        margin = 1.96 * stdev(values) / len(values) ** 0.5
        print(f"fall without {label}: {fmean(values):.3f} ± {margin:.3f}, n = {len(values)}")


def held_out_questions(data: Path, corpus: Corpus, shape: Construction) -> list[Question]:
    like = list(records_in(data / "wikihop/train-no-supports.jsonl"))
    relations = {record.query.split()[0] for record in like}
    facts = [
        f for f in read_facts(data / "wikipedia/facts.tsv.gz") if is_held_out(f.subject) and f.relation in relations
    ]
    return list(construct(corpus, facts, shape, like))


def show_reading(model: str, predictor: Predictor) -> None:
    """On the invented pages, where a silent question is right if its answer isn't called stated."""
    for part in ("tuning", "final"):
        sure: list[bool] = []
        for kind, questions in checks(part).items():
            rows = list(zip(predictor.predict(questions), (question["answer"] for question in questions), strict=True))
            hits = [row.basis != "stated" if answer is None else row.answer == answer for row, answer in rows]
            sure += [row.answer == answer for row, answer in rows if (row.probability or 0) >= 0.9]
            print(f"{model}, invented pages, {part}, {kind}: {share(hits)}, n = {len(hits)}")
        print(f"{model}, invented pages, {part}, at 0.9 or more: {share(sure)}, n = {len(sure)}", flush=True)


def show_blind(model: str, predictor: Predictor, questions: list[Question]) -> None:
    blind = [q | {"query": f"{q['query'].split()[0]} Zorvath Quill", "supports": []} for q in questions]
    sure = [(row.probability or 0) >= 0.9 for row in predictor.predict(blind)]
    print(f"{model}, no supports and an invented subject, at 0.9 or more: {share(sure)}, n = {len(sure)}", flush=True)


def main(data: Path, index: Path, models: list[str]) -> None:
    corpus, path = Corpus(index), data / "wikihop/valid.jsonl"
    valid = questions_in(path)
    published = show("HDEGraph", [outcome for _, _, outcome in Pairing(data / "wikihop/valid-hdegraph.json", path)])
    for model in models:
        predictor = Predictor.load(model)
        full = show(model, outcomes_of(predictor, valid), published)
        show(f"{model}, no documents", outcomes_of(predictor, [question | {"supports": []} for question in valid]))
        show_reading(model, predictor)
        if predictor.system.model.needs_text:
            continue
        show(f"{model}, masked", outcomes_of(predictor, list(masked(path))))
        show_blind(model, predictor, valid)
        show_faithfulness(predictor, valid)
        constructed = held_out_questions(data, corpus, Construction(per_answer=5, per_relation=700, thinning=True))
        held_out = show(f"{model}, constructed on held-out titles", outcomes_of(predictor, constructed))
        for supports in (STATED.supports, Construction().supports):
            stated = held_out_questions(data, corpus, dataclasses.replace(STATED, per_relation=150, supports=supports))
            show(f"{model}, stated facts, with at most {supports[1]} supports", outcomes_of(predictor, stated))
        for questions, with_chains in ((valid, full), (constructed, held_out)):
            unchained = [question | {"coreference": [None] * len(question["supports"])} for question in questions]
            show(f"{model}, no coreference", outcomes_of(predictor, unchained), with_chains)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:] or ["default", "accurate"])
