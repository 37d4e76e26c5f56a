"""Questions on real text, each marked with whether the text states its answer."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from qagn import _core
from qagn.corpus.facts import Fact, relation_key
from qagn.corpus.indexing import plain_title
from qagn.records.inputs import read_objects
from recipes.reading.invented import Question

_YEARS = re.compile(r"\b(?:1\d|20)\d\d\b")
_PER_RELATION, _PER_ANSWER, _LEAD_SENTENCES = 700, 40, 4
# A lead that names such an object seldom does so to state the fact.
_SELDOM_STATED = {"twinned_administrative_body", "diplomatic_relation", "described_by_source", "different_from"}
_SELDOM_STATED |= {"given_name", "family_name", "sex_or_gender", "languages_spoken_or_written", "language_used"}
# A chain may rightly lead from the answer to a place that holds it.
_HOLDS_OF_A_REGION = re.compile("country|continent|locat|place")


def _question(query: str, text: object, answers: list[str], rivals: list[str], generator: random.Random) -> Question:
    """With no answers, the text states none. A rival that overlaps an answer is left out, as it is half right."""
    folded = [answer.lower() for answer in answers]
    rivals = [name for name in dict.fromkeys(rivals) if not any(a in name.lower() or name.lower() in a for a in folded)]
    candidates = [*answers, *generator.sample(rivals, min(len(rivals), 4))]
    question = {"query": query, "candidates": candidates, "answers": answers or candidates[:1], "supports": text}
    return question | {"stated": bool(answers), "constructed": True} if len(candidates) > 1 else {}


def _names_in(text: str) -> list[str]:
    return [*_core.names(text), *_YEARS.findall(text)[:2]]


def common_words(leads: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """Nouns and participles, as the words before them suggest."""
    text = " ".join(list(leads.values())[:20_000])
    patterns = (r"\b(?:its|his|her|their|a|the) ([a-z]{4,}) (?:is|was|of|in)\b", r"\b(?:is|was|were) ([a-z]{3,}ed)\b")
    nouns, participles = (Counter(re.findall(pattern, text)) for pattern in patterns)
    return [word for word, _ in nouns.most_common(3000)], [word for word, _ in participles.most_common(1200)]


def from_leads(leads: Mapping[str, str], facts: list[Fact]) -> Iterator[Question]:
    """A fact whose object stands in the subject's lead is taken to be stated there."""
    generator = random.Random(0)
    known: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for subject, relation, value in facts:
        known[subject][relation].append(plain_title(value)[0])
    asked: Counter[object] = Counter()
    for subject in generator.sample(sorted(known.keys() & leads.keys()), len(known.keys() & leads.keys())):
        text = leads[subject]
        text = text[: _core.sentences(text)[:_LEAD_SENTENCES][-1][1]] if text.strip() else text
        objects = [value for values in known[subject].values() for value in values]
        finder = _core.NameFinder(objects)
        found = {name for name, start, _ in finder.find(text) if start >= len(plain_title(subject)[0])}
        mentioned = [name for number, name in enumerate(objects) if finder.first_alike(number) in found]
        rivals, supports = [*mentioned, *_names_in(text)[1:]], [{"title": subject, "text": text}]
        for relation, values in known[subject].items():
            answers = [value for value in values if value in mentioned]
            keys = [(relation, bool(answers)), (relation, *answers[:1])]
            most = (_PER_RELATION, _PER_ANSWER) if answers else (_PER_RELATION // 12,) * 2
            if relation not in _SELDOM_STATED and all(asked[key] < cap for key, cap in zip(keys, most, strict=True)):
                query = f"{relation} {plain_title(subject)[0]}"
                if question := _question(query, supports, answers, rivals if answers else mentioned, generator):
                    asked.update(keys)
                    yield question


def from_sentences(data: Path) -> Iterator[Question]:
    """FewRel's and Text2KGBench's."""
    generator = random.Random(0)
    asked: Counter[str] = Counter()
    for row, _ in read_objects(data / "relations/sentences.jsonl.gz"):
        relation, text = relation_key(row["relation"]), row["sentence"]
        asked[relation] += 1
        supports = [text] if row["subject"] in text else [{"title": row["subject"], "text": text}]
        query = f"{relation} {row['subject']}"
        if asked[relation] <= 400 and row["object"] in text:
            yield from filter(None, [_question(query, supports, [row["object"]], _names_in(text), generator)])


def from_documents(data: Path) -> Iterator[Question]:
    """Re-DocRED's, where one sentence has both the subject and an answer, or the subject opens the document."""
    generator = random.Random(0)
    for row, _ in read_objects(data / "relations/train.jsonl.gz"):
        (text,), subject = row["supports"], row["query"].partition(" ")[2]
        sentences = [text[start:end] for start, end in _core.sentences(text)]
        near = text if subject in text[: len(subject) + 5] else " ".join(s for s in sentences if subject in s)
        answers = [answer for answer in row["answers"] if answer in near]
        if answers or not row["answers"]:
            rivals = [name for name in _names_in(near) if name not in row["answers"]]
            yield from filter(None, [_question(row["query"], [text], answers, rivals, generator)])


def with_lookalikes(questions: list[Question]) -> Iterator[Question]:
    """A wrong candidate is renamed as another question's answer, so that its type alone can't rule it out.

    Otherwise the only country or sport on a page is nearly always the answer, whatever the page says of it.
    """
    generator, answers = random.Random(0), defaultdict(list)
    for question in questions:
        answers[question["query"].split()[0]] += question["answers"] if question["stated"] else []
    for question in questions:
        (relation, _, subject), support = question["query"].partition(" "), question["supports"][0]
        text = support if isinstance(support, str) else support["text"]
        # The opening and the answer's own sentence are left alone: "in Lyon, France" would still say where it is.
        sentences = [text[start:end] for start, end in _core.sentences(text)]
        kept = " ".join([subject, *sentences[:1], *(s for s in sentences if any(a in s for a in question["answers"]))])
        rivals = [name for name in question["candidates"] if name in text and name not in kept]
        lookalike = generator.choice(answers[relation] or [subject])
        if not rivals or not question["stated"] or lookalike.lower() in f"{subject} {question['supports']}".lower():
            yield question
            continue
        rival = generator.choice(rivals)
        text = text.replace(rival, lookalike)
        supports = [text if isinstance(support, str) else support | {"text": text}, *question["supports"][1:]]
        candidates = [lookalike if name == rival else name for name in question["candidates"]]
        yield question | {"supports": supports, "candidates": candidates}


def from_links(constructed: Iterable[Question]) -> Iterator[Question]:
    """Constructed questions less their answers, so that the chains which links make in real text lead to none.

    The subject's own text may state a further true answer, so a candidate that stands beside the subject goes too.
    """
    for question in constructed:
        relation, _, subject = question["query"].partition(" ")
        own = " ".join(text for text in map(str.lower, question["supports"]) if subject.split()[-1] in text)
        wrong = [name for name in question["candidates"] if name != question["answer"] and name not in own]
        if own and len(wrong) > 1 and not _HOLDS_OF_A_REGION.search(relation):
            yield question | {"candidates": wrong, "answer": wrong[0], "stated": False}


def from_chains(data: Path) -> Iterator[Question]:
    """2WikiMultihopQA's training questions: each fact of a chain, and each two that join."""
    generator = random.Random(0)
    for row, _ in read_objects(data / "multihop/train/2wikimultihopqa.jsonl.gz"):
        titles = {title for title, _ in row["supporting_facts"]}
        pages = {title: " ".join(map(str.strip, lines[:5])) for title, lines in row["context"] if title in titles}
        supports = [{"title": title, "text": text} for title, text in pages.items()]
        facts = [(subject, relation_key(relation), value) for subject, relation, value in row["evidences"]]
        joined = [
            (subject, generator.choice([f"{last}_of_{first}", f"{first}_{last}"]), value)
            for subject, first, bridge in facts
            for start, last, value in facts
            if start == bridge
        ]
        rivals = [name for text in pages.values() for name in _names_in(text)]
        for subject, relation, value in [*facts, *joined]:
            if any(value in text for text in pages.values()):
                yield from filter(None, [_question(f"{relation} {subject}", supports, [value], rivals, generator)])
