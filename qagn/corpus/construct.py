"""Constructs training questions from a corpus and facts, as WikiHop was (Welbl et al. 2018)."""

import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from qagn import _core
from qagn.corpus.completion import Completer
from qagn.corpus.facts import Fact
from qagn.corpus.gather import Gatherer, KnownObjects
from qagn.corpus.index import Corpus
from qagn.corpus.indexing import plain_title
from qagn.corpus.titles import Linked, Pages
from qagn.records.record import Record, parse_record

_MOST_CANDIDATES = 100  # WikiHop's


@dataclass(frozen=True, kw_only=True)
class Construction:
    per_answer: int = 100  # the most questions with one relation and answer
    per_relation: int = 10_000
    direct: float = 0.02  # the share of facts stated in the subject's own text that are asked as they stand
    hidden: float = 0.4  # the share that are asked with the object deleted from that text; the rest are skipped
    sentences: int = 4  # the subject's text is cut to at most this many, as most articles are stubs; 0 keeps all
    thinning: bool = False  # give each question a random part of the objects, so that some have few distractors
    stated_only: bool = False  # skip the facts that the subject's own text doesn't state
    supports: tuple[int, int] = (12, 64)  # each question's cap is drawn from this range; 64 is WikiHop's
    rounds: int = 1  # how many questions one fact may give, each with its own cut and links
    seed: int = 0


def construct(
    corpus: Corpus, facts: Sequence[Fact], settings: Construction, like: Iterable[Record] = ()
) -> Iterator[dict[str, Any]]:
    """Questions in a random order.

    Real questions in `like` shape them: their candidates join the distractors, and a relation that they seldom ask
    gets a lower cap.
    """
    real = [(record.query.split()[0], record.names) for record in like]
    offered = [(relation, name) for relation, names in real for name in names]
    frequency = Counter(relation for relation, _ in real)
    caps = {name: settings.per_relation * (count / max(frequency.values())) ** 0.5 for name, count in frequency.items()}
    objects = KnownObjects([*((fact.relation, fact.object) for fact in facts), *offered])
    pages = Pages(corpus)
    gatherer = Gatherer(pages, objects.mentioned_in)
    true_objects = defaultdict(set)
    for fact in facts:
        true_objects[fact.subject, fact.relation].add(objects.numbers[fact.object])

    generator = random.Random(settings.seed)
    shares = (0.3, 0.5, 0.7, 1) if settings.thinning else (1,)
    pools = {
        relation: [frozenset(generator.sample(sorted(pool), round(share * len(pool)))) for share in shares]
        for relation, pool in objects.of_relation.items()
    }
    asked: Counter[object] = Counter()
    made = set()
    for fact in itertools.chain.from_iterable(generator.sample(facts, len(facts)) for _ in range(settings.rounds)):
        subject, relation, answer = fact.subject, fact.relation, objects.numbers[fact.object]
        if (
            asked[relation] >= caps.get(relation, settings.per_relation)
            or asked[relation, answer] >= settings.per_answer
        ):
            continue
        if (number := pages.find(subject)) is None:
            continue
        home = cut(pages.linked(number), generator.randint(1, settings.sentences) if settings.sentences else None)
        if spans := objects.spans_of(answer, home.page.text):
            draw = generator.random()
            if draw < settings.hidden and spans[0][0] >= len(plain_title(subject)[0]):
                home = _without(home, spans)
            elif draw < 1 - settings.direct:
                continue
        elif settings.stated_only:
            continue
        supports, candidates = gatherer.gather(
            home,
            generator.choice(pools[relation]) | {answer},
            most_supports=generator.randint(*settings.supports),
            links_followed=generator.randint(2, 12),
        )
        others = true_objects[subject, relation] - {answer}
        candidates = [candidate for candidate in candidates if candidate not in others]
        key = (subject, relation, answer, len(home.page.text))
        if answer not in candidates or not 2 <= len(candidates) <= _MOST_CANDIDATES or key in made:
            continue
        made.add(key)
        asked.update([relation, (relation, answer)])
        yield {
            "id": f"constructed_{len(made)}",
            "query": f"{relation} {plain_title(subject)[0].lower()}",
            "candidates": sorted(objects.names[candidate].lower() for candidate in candidates),
            "answer": objects.names[answer].lower(),
            "supports": [support.text for support in generator.sample(supports, len(supports))],
            "constructed": True,
        }


def completion_questions(corpus: Corpus, facts: Sequence[Fact], settings: Construction) -> Iterator[dict[str, Any]]:
    """Each subject and relation as `--corpus` would ask it, in a random order, where a true object is proposed."""
    completer, true = Completer(corpus, facts), defaultdict(list)
    counts = Counter((fact.relation, fact.object) for fact in facts)
    for subject, relation, value in facts:
        true[subject, relation].append(value)
    asked: Counter[str] = Counter()
    answered: Counter[tuple[str, str]] = Counter()
    for subject, relation in random.Random(settings.seed).sample(list(true), len(true)):
        if asked[relation] >= settings.per_relation:
            continue
        query = parse_record({"query": f"{relation} {subject}"}, None, 0)
        if not isinstance(query, Record) or not isinstance(record := completer([query])[0], Record):
            continue
        # An object that only this subject has would be unknown to a real question.
        is_known = {_core.name_hash(value): counts[relation, value] > 1 for value in true[subject, relation]}
        verdicts = {name: is_known.get(_core.name_hash(name)) for name in record.names}
        candidates = [name for name, verdict in verdicts.items() if verdict is not False]
        answers = [name for name in candidates if verdicts[name]]
        if 0 < len(answers) < len(candidates) and all(answered[relation, a] < settings.per_answer for a in answers):
            asked[relation] += 1
            answered.update((relation, answer) for answer in answers)
            question = {"id": f"constructed_{asked.total()}", "query": record.query, "candidates": candidates}
            supports = [{"title": t, "text": text} for t, text in zip(record.titles, record.supports, strict=True)]
            yield question | {"answers": answers, "supports": supports, "constructed": True}


def cut(home: Linked, sentences: int | None) -> Linked:
    spans = _core.sentences(home.page.text)
    if sentences is None or sentences >= len(spans):
        return home
    end = spans[sentences - 1][1]
    kept = sum(anchor < end for anchor in home.anchors)
    return Linked(home.page._replace(text=home.page.text[:end]), home.links[:kept], home.anchors[:kept])


def _without(home: Linked, spans: list[tuple[int, int]]) -> Linked:
    """The page less these spans, and less the links that start in them."""
    kept = [
        link
        for link, anchor in zip(home.links, home.anchors, strict=True)
        if not any(start <= anchor < end for start, end in spans)
    ]
    bounds = [0, *itertools.chain.from_iterable(spans), len(home.page.text)]
    text = "".join(home.page.text[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True))
    return Linked(home.page._replace(text=text), kept, [])
