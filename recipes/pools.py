"""The retriever's training questions, each with a corpus that is pooled from the passages of many.

The corpora differ as users' do: in size, and in whether passages have titles, capitals, or their subject's name.
"""

import itertools
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qagn.corpus.documents import Passage
from qagn.corpus.facts import Fact, read_facts
from qagn.corpus.index import Corpus
from qagn.corpus.indexing import plain_title
from qagn.corpus.titles import Pages
from qagn.records.labels import labels_of, letters_of
from qagn.systems.retriever.graphs import search_scores
from qagn.systems.retriever.system import own_passages
from recipes.composed import Composer, Step, incidental_facts, question_step, relation_step, stated_facts
from recipes.default import is_held_out, records_in

COMPOSED, HOPS = 16_000, (2, 2, 2, 2, 2, 2, 3, 3, 3, 4)

Text = tuple[str, str]  # a title and a text
Style = Callable[[str, str], Text]


class Question(NamedTuple):
    text: str
    needed: list[Text]
    distractors: list[Text]


class Pool(NamedTuple):
    corpus: Corpus
    questions: list[tuple[str, list[str]]]  # each with the documents that it needs


def as_written(title: str, text: str) -> Text:
    return title, text


def untitled(title: str, text: str) -> Text:
    return "", text


def in_lower_case(title: str, text: str) -> Text:
    return title.lower(), text.lower()


def without_subject(title: str, text: str) -> Text:
    """As in a wiki whose pages don't repeat their titles."""
    return title, text.replace(plain_title(title)[0], "It") if title else text


def pool(asked: Sequence[Question], others: Iterable[Question] = (), style: Style = as_written) -> Pool:
    texts = dict.fromkeys(text for q in itertools.chain(asked, others) for text in q.needed + q.distractors)
    # Sorted, so that a passage's place says nothing of whether it is needed.
    ids = {text: str(number) for number, text in enumerate(sorted(texts))}
    corpus = Corpus.of_passages(Passage(number, *style(*text), 0) for text, number in ids.items())
    return Pool(corpus, [(question.text, [ids[text] for text in question.needed]) for question in asked])


def labelled(path: Path) -> list[Question]:
    questions = []
    for record in records_in(path):
        labels, texts = labels_of(record), [(passage.title, passage.text) for passage in own_passages(record)]
        needed = [text for text in texts if any(label.fits("", text[0], letters_of(text[1])) for label in labels)]
        questions += [Question(record.query, needed, texts)] if needed else []
    return questions


def squad_steps(data: Path) -> list[Step]:
    records = (record for name in ("train", "dev") for record in records_in(data / f"squad/{name}.jsonl.gz"))
    return [
        question_step(r.query, r.answers[0], Passage("", r.fields.get("title", "").replace("_", " "), r.supports[0], 0))
        for r in records
        if r.answers
    ]


def labelled_facts(data: Path) -> Iterator[tuple[Fact, Passage]]:
    for record in records_in(data / "relations/train.jsonl.gz"):
        passage = Passage("", record.id.rsplit("/", 2)[0], record.supports[0], 0)
        yield from ((Fact(record.subject, record.relation, answer), passage) for answer in record.answers[:1])
    for record in records_in(data / "multihop/train/2wikimultihopqa.jsonl.gz"):
        passages = {passage.title: passage for passage in own_passages(record)}
        for subject, relation, value in record.fields.get("evidences", ()):
            if subject in passages and value:
                yield Fact(subject, relation.replace(" ", "_"), value), passages[subject]


def with_distractors(question: str, passages: list[Passage], wikipedia: Corpus, most: int) -> Question:
    scores = search_scores(question, wikipedia)
    near = np.flatnonzero(scores > 0.4 * scores.max())
    found = map(wikipedia.passage, near[np.argsort(-scores[near], kind="stable")[:most]])
    titles = {passage.title for passage in passages}
    distractors = [(passage.title, passage.text) for passage in found if passage.title not in titles]
    return Question(question, [(passage.title, passage.text) for passage in passages], distractors)


def made_questions(data: Path, wikipedia: Corpus, squad: list[Step]) -> tuple[list[Question], list[Question]]:
    """Composed questions of several hops; and questions and queries of one relation."""
    generator = random.Random(0)
    facts = [fact for fact in read_facts(data / "wikipedia/facts.tsv.gz") if not is_held_out(fact.subject)]
    stated, given = list(stated_facts(facts, Pages(wikipedia), generator)), list(labelled_facts(data))
    kinds = (stated, given, incidental_facts(facts, wikipedia, generator))
    steps = [[relation_step(fact, passage, generator) for fact, passage in kind] for kind in kinds]
    composer = Composer([squad, squad, *steps], generator)
    composed = [with_distractors(*composer.compose(generator.choice(HOPS)), wikipedia, 10) for _ in range(COMPOSED)]
    single = []
    for fact, passage in generator.sample(generator.sample(stated, 1200) + generator.sample(given, 1200), 2400):
        wordings = f"{fact.relation} {plain_title(fact.subject)[0]}", relation_step(fact, passage, generator).question
        single.append(with_distractors(generator.choice(wordings), [passage], wikipedia, 6))
    return composed, single


def training_pools(data: Path) -> Iterator[Pool]:
    generator, wikipedia, squad = random.Random(0), Corpus(data / "wikipedia/corpus.jsonl.gz"), squad_steps(data)
    names = ("hotpotqa", "2wikimultihopqa", "2wikimultihopqa-gold", "musique")
    hotpot, two_wiki, gold_only, musique = (labelled(data / f"multihop/train/{name}.jsonl.gz") for name in names)
    composed, single = made_questions(data, wikipedia, squad)
    one_hop = [Question(step.question, [(step.passage.title, step.passage.text)], []) for step in squad]

    def some(questions: list[Question], count: int) -> list[Question]:
        return generator.sample(questions, count)

    def split(questions: list[Question], size: int) -> list[list[Question]]:
        return [questions[start : start + size] for start in range(0, len(questions), size)]

    # About ten thousand passages each.
    for style in (as_written, as_written, untitled):
        yield from (pool(part, some(hotpot, 300), style) for part in split(some(hotpot, len(hotpot)), 820))
    yield pool(some(hotpot, 500), some(hotpot, 600), without_subject)
    yield pool(some(hotpot, 300), some(hotpot, 700), in_lower_case)
    yield pool(two_wiki + gold_only)
    yield pool(some(two_wiki + gold_only, 700), two_wiki, untitled)
    for style in (as_written, as_written, as_written, as_written, as_written, untitled):
        yield pool(musique, some(composed, 400) + some(one_hop, 1500), style)
    styles = itertools.cycle((as_written, as_written, untitled, as_written, as_written, without_subject, as_written))
    yield from (pool(part, some(one_hop, 1500), next(styles)) for part in split(composed[:-2000], 1000))
    yield pool(some(one_hop, 700), one_hop)
    yield pool(some(one_hop, 300), one_hop, untitled)
    yield pool(single[:800], some(composed, 300))

    # A hundred thousand.
    asked = some(hotpot, 800) + composed[-2000:-1500] + some(two_wiki, 200) + single[800:1000]
    taken = {title for question in asked for title, _ in question.needed + question.distractors}
    texts = ((p.title, p.text) for p in map(wikipedia.passage, range(0, len(wikipedia), 2)) if p.title not in taken)
    yield pool(asked, [Question("", [], list(texts))])

    # A record's own supports, and wikis of up to a few hundred passages.
    styles = itertools.cycle((as_written, without_subject, untitled, as_written, without_subject))
    mixed = some(hotpot, 900) + some(two_wiki, 500) + musique + composed[-1500:] + single[1000:]
    generator.shuffle(mixed)
    for size, part in zip((1, 4, 20), split(mixed, len(mixed) // 3 + 1), strict=True):
        yield from (pool(group, style=next(styles)) for group in split(part, size))
    articles = defaultdict(list)
    for question in one_hop:
        articles[question.needed[0][0]].append(question)
    yield from (pool(some(asked, 20), asked, next(styles)) for title, asked in articles.items() if title and asked[20:])


def tuning_pools(data: Path) -> Iterator[Pool]:
    hotpot, musique = (labelled(data / f"multihop/tune/{name}.jsonl.gz") for name in ("hotpotqa", "musique"))
    yield pool(musique, labelled(data / "multihop/train/musique.jsonl.gz"))
    yield pool(hotpot)
    yield pool(hotpot, style=untitled)
