"""Prints the figures of docs/corpus.md.

usage: python -m recipes.completion DATA INDEX [graph]

INDEX is `qagn index` of the data's Wikipedia corpus.
"""

import random
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from qagn import Predictor, _core
from qagn.corpus.facts import Fact, read_facts
from qagn.corpus.gather import KnownObjects
from qagn.corpus.index import Corpus
from qagn.corpus.titles import Pages
from qagn.evaluation.intervals import wilson_interval
from recipes.default import is_held_out

COVERAGES = (0.1, 0.25, 0.5, 0.75, 1)


def share(hits: list[bool]) -> str:
    low, high = wilson_interval(sum(hits), len(hits))
    return f"{100 * sum(hits) / len(hits):.1f} ({100 * low:.1f} to {100 * high:.1f})"


def write_facts(facts: list[Fact], path: Path) -> None:
    path.write_text("".join("\t".join(fact) + "\n" for fact in [Fact._fields, *facts]), "utf-8")


def known_facts(facts: list[Fact]) -> list[Fact]:
    return [fact for fact in facts if not is_held_out(fact.subject) and not is_held_out(fact.object)]


def complete_facts(data: Path, index: Path, *, graph_alone: bool) -> None:
    """One query for each held-out title and relation. A query that gets an error row is wrong, and least sure.

    The baselines are the first known object in the subject's text or else the commonest, and the commonest alone.
    """
    facts = read_facts(data / "wikipedia/facts.tsv.gz")
    known = known_facts(facts)
    true: dict[tuple[str, str], list[str]] = defaultdict(list)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for fact in facts:
        if is_held_out(fact.subject):
            true[fact.subject, fact.relation].append(fact.object)
    for fact in known:
        counts[fact.relation][fact.object] += 1
    asked = random.Random(0).sample(list(true), len(true))
    with tempfile.TemporaryDirectory() as folder:
        write_facts(known, Path(folder, "facts.tsv"))
        predictor, pages = Predictor.load(corpus=index, facts=Path(folder, "facts.tsv")), Pages(Corpus(index))
    if graph_alone:  # the pipeline then sends no record to the extractor
        predictor.system.model.needs_candidates = False
    rows = predictor.predict([{"query": f"{relation} {subject}"} for subject, relation in asked], guess=True)

    groups, offered = defaultdict(list), KnownObjects((fact.relation, fact.object) for fact in known)
    for (subject, relation), row in zip(asked, rows, strict=True):
        objects, number = true[subject, relation], pages.find(subject)
        hashes = set(map(_core.name_hash, objects))
        text = "" if number is None else pages.page(number).text
        stated = _core.NameFinder(objects).find(text)
        commonest = next((name for name, _ in counts[relation].most_common(1)), "")
        answers = (row.answer or "", offered.first_in(text, relation) or commonest, commonest)
        for group in ("all", "stated in the subject's text" if stated else "the rest"):
            groups[group].append((row.probability or 0, *(_core.name_hash(name) in hashes for name in answers)))
    for group, results in groups.items():
        right = [hit for _, hit, *_ in sorted(results, key=lambda result: -result[0])]
        cells = [share(right[: round(coverage * len(right))]) for coverage in COVERAGES]
        baselines = [share([result[column] for result in results]) for column in (2, 3)]
        print("|", " | ".join([group, f"{len(right):,}", *cells, *baselines]), "|", flush=True)


if __name__ == "__main__":
    complete_facts(Path(sys.argv[1]), Path(sys.argv[2]), graph_alone=sys.argv[3:] == ["graph"])
