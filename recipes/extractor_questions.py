"""Write the extractor's training questions: short texts that each teach one hop, or that a text is silent.

usage: python -m recipes.extractor_questions DATA OUT.jsonl
"""

import gzip
import json
import random
import re
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qagn.systems.extractor.wording import is_polar, relation_question
from recipes.extractor_contrasts import amenities, contrasts, happenings, polar_contrast, whereabouts

Fields = dict[str, Any]
Page = tuple[str, str]  # title, text
random_ = random.Random(0)

# Other ways to ask for a relation. "{}" is the subject; a phrase without it is another name for the relation.
WORDINGS = {
    "date of birth": ["When was {} born?", "When is {}'s birthday?", "born", "birth date"],
    "date of death": ["When did {} die?", "died", "death date"],
    "place of birth": ["Where was {} born?", "birthplace", "born in", "In which city was {} born?"],
    "place of death": ["Where did {} die?", "died in", "Where was the place of death of {}?"],
    "place of burial": ["Where was {} buried?"],
    "cause of death": ["Why did {} die?", "What did {} die of?"],
    "country of citizenship": ["What nationality is {}?", "Which country is {} from?", "nationality", "country"],
    "country of origin": ["Which country is {} from?", "country", "nationality"],
    "country": ["Which country is {} in?", "In what country is {} located?"],
    "director": ["Who directed {}?", "directed by", "Who is the director of film {}?"],
    "performer": ["Who performed {}?", "Who is the performer of song {}?", "artist", "singer"],
    "composer": ["Who composed the music of {}?", "music by"],
    "author": ["Who wrote {}?", "writer", "written by"],
    "spouse": ["Who is {} married to?", "Who is {}'s spouse?", "married to"],
    "father": ["Who is {}'s father?"],
    "mother": ["Who is {}'s mother?"],
    "child": ["Who is {}'s child?"],
    "educated at": ["Where did {} study?", "Where did {} graduate from?", "alma mater", "school"],
    "employer": ["Where does {} work?", "Who employs {}?", "works for"],
    "publication date": ["When was {} released?", "When did {} come out?", "released", "published", "release date"],
    "inception": ["When was {} established?", "founded", "When did {} start?", "founding date"],
    "founded by": ["Who founded {}?", "founder"],
    "owned by": ["Who owns {}?", "owner"],
    "operator": ["Who runs {}?", "operated by"],
    "manufacturer": ["Who makes {}?", "maker", "made by"],
    "developer": ["Who developed {}?", "developed by"],
    "headquarters location": ["Where is {} based?", "headquarters", "head office"],
    "parent organization": ["parent company", "Which company does {} belong to?"],
    "award received": ["Which award did {} win?", "award"],
    "record label": ["label", "Which label is {} signed to?"],
    "located in the administrative territorial entity": ["Where is {}?", "located in", "location"],
    "occupation": ["What does {} do for a living?", "profession", "job"],
    "follows": ["predecessor", "What came before {}?"],
    "followed by": ["successor", "What came after {}?"],
}


def read(path: Path) -> list[Fields]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def is_held_out(name: str) -> bool:
    return zlib.crc32(name.encode()) % 10 == 0


def is_held_out_chain(fields: Fields) -> bool:
    return is_held_out(fields["_id"]) or is_held_out(fields["_id"] + "+")


def chance(probability: float) -> bool:
    return random_.random() < probability


def some(items: list[Any], count: int) -> list[Any]:
    return random_.sample(items, min(count, len(items)))


def sentences_of(text: str) -> list[str]:
    return re.split(r"(?<=[a-z0-9)\"]{2}[.!?])(?<!\bSt\.)(?<!\b[DMJS]r\.)\s+(?=[A-Z\"])", text.strip())


def untokenised(text: str) -> str:
    return re.sub(r" (?=[,.;:)%]|'s\b)|(?<=\() ", "", text).replace(" - ", "-")


def holds(text: str, phrase: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", text, re.I) is not None


def bare(title: str) -> str:
    return re.sub(r"\s*\(.*\)$", "", title)


def excerpt(sentences: list[str], needed: set[int], extra: int) -> str:
    others = [place for place in range(len(sentences)) if place not in needed]
    return " ".join(sentences[place].strip() for place in sorted(needed | set(some(others, extra))))


def ask(relation: str, subject: str, reworded: float = 0.6) -> str:
    wording = random_.choice(WORDINGS[relation]) if relation in WORDINGS and chance(reworded) else relation
    question = wording.format(subject) if "{}" in wording else relation_question(wording, subject)
    return question.replace("What is the", "Who is the", 1) if relation in PEOPLE and chance(0.4) else question


PEOPLE = {"director", "performer", "composer", "author", "spouse", "father", "mother", "child", "sibling", "creator"}

# A page that lacks the known object of these has no other answer either, as it may for "country" or "genre".
SELDOM_IMPLIED = (
    *("place of birth", "place of death", "place of burial", "cause of death", "educated at", "employer", "spouse"),
    *("father", "mother", "child", "sibling", "director", "composer", "producer", "screenwriter", "architect"),
    *("founded by", "owned by", "headquarters location", "record label", "publisher", "named after"),
)


def record(source: str, question: str, pages: list[Page], answers: list[str]) -> Fields:
    if chance(0.06):
        question = question.lower().rstrip("?")
    context = [[title, [text]] for title, text in pages]
    return {"source": source, "question": question, "context": context, "answers": answers}


def pages_of(fields: Fields) -> tuple[list[tuple[str, list[str], set[int]]], list[Page]]:
    """The supporting pages with their sentences and the places of the supporting ones, and the other pages."""
    gold, others = [], []
    for title, sentences in fields.get("context", ()):
        listed = [place for name, place in fields["supporting_facts"] if name == title]
        places = {p for one in listed for p in (one if isinstance(one, list) else [one]) if p < len(sentences)}
        if places:
            gold.append((title, sentences, places))
        else:
            others.append((title, sentences[0].strip()))
    for paragraph in fields.get("paragraphs", ()):
        sentences = sentences_of(paragraph["paragraph_text"])
        if paragraph["is_supporting"]:
            stating = [place for place, sentence in enumerate(sentences) if holds(sentence, fields["answer"])]
            asked = set(fields["question"].lower().split())
            nearest = max(range(len(sentences)), key=lambda place: len(asked & set(sentences[place].lower().split())))
            gold.append((paragraph["title"], sentences, {0, nearest, *stating[:1]}))
        else:
            others.append((paragraph["title"], sentences[0]))
    return gold, others


def hotpot(data: Path) -> Iterator[Fields]:
    """Whole questions, for the reading in one pass."""
    for fields in read(data / "multihop/train/hotpotqa.jsonl.gz"):
        gold, others = pages_of(fields)
        asked = set(fields["question"].split())
        rivals = sorted(others, key=lambda page: -len(asked & set(page[1].split())))[:3]
        for extra in (1, 4):
            pages = [(title, excerpt(sentences, places, extra)) for title, sentences, places in gold]
            pages += some(rivals, chance(0.4))
            yield record("hotpot", fields["question"], some(pages, 9), [fields["answer"]])
        unrelated = [page for page in others if not holds(" ".join(page), fields["answer"])]
        if unrelated and chance(0.1):
            yield record("hotpot-silent", fields["question"], some(unrelated, 2), [])
    for fields in read(data / "multihop/train/hotpotqa-sentences.jsonl.gz"):
        text = re.sub(r"(?<=[a-z0-9\")]\.)(?=[A-Z][a-z])", " ", fields["supports"][0].strip())
        yield record("hotpot-sentences", fields["question"], [("", text)], [fields["answer"]])
        if chance(0.4):
            yield record("hotpot-sentences", fields["question"], [("", text)], [fields["answer"]])


def whole_chains(data: Path) -> Iterator[Fields]:
    """Questions that nest a description, whose answer is the last hop's and not the thing described."""
    wiki = read(data / "multihop/train/2wikimultihopqa.jsonl.gz")
    wiki = [f for f in wiki if f["type"] in ("compositional", "inference") and not is_held_out_chain(f)]
    for fields in [*some(wiki, 300), *read(data / "multihop/train/musique.jsonl.gz")]:
        pages = [(title, excerpt(sentences, places, 1)) for title, sentences, places in pages_of(fields)[0]]
        yield record("whole-chain", fields["question"], some(pages, 9), [fields["answer"]])


def chains(data: Path) -> Iterator[Fields]:
    """Each fact of 2Wiki's chains as one hop; and the same hop of a neighbour's page, which must be declined."""
    by_relation = defaultdict(list)
    for fields in read(data / "multihop/train/2wikimultihopqa.jsonl.gz"):
        if is_held_out_chain(fields):
            continue
        gold, _ = pages_of(fields)
        for subject, relation, value in fields["evidences"]:
            own = [page for page in gold if bare(page[0]).lower() == bare(subject).lower()]
            if own and holds(" ".join(own[0][1]), value):
                by_relation[relation].append((bare(subject), value, *own[0]))
    for relation, facts in by_relation.items():
        for subject, value, title, sentences, places in some(facts, 220):
            stating = {place for place, sentence in enumerate(sentences) if holds(sentence, value)}
            own = (title if chance(0.8) else "", excerpt(sentences, {0, *(places & stating or stating)}, chance(0.5)))
            other_subject, other_value, other_title, other_sentences, other_places = random_.choice(facts)
            neighbour = (other_title if own[0] else "", excerpt(other_sentences, {0} | other_places, 0))
            distinct = other_subject != subject and other_value != value and not holds(neighbour[1], subject)
            yield record(
                "chain",
                ask(relation, subject),
                some([own, neighbour], 2) if distinct and chance(0.15) else [own],
                [value],
            )
            silent = [sentence for place, sentence in enumerate(sentences) if place not in stating | places]
            if distinct and chance(0.22):
                pages = [neighbour, *([(title, silent[0])] if silent and chance(0.7) else [])]
                yield record("chain-neighbour", ask(relation, subject), some(pages, 2), [])
            elif silent and chance(0.15):
                yield record("chain-silent", ask(relation, subject), [(title, " ".join(silent[:2]))], [])


def steps(data: Path) -> Iterator[Fields]:
    for fields in read(data / "multihop/train/musique.jsonl.gz"):
        earlier = [step["answer"] for step in fields["question_decomposition"]]
        for step in fields["question_decomposition"]:
            if step["paragraph_support_idx"] is None:
                continue
            question = step["question"]
            for number, answer in enumerate(earlier, 1):
                question = question.replace(f"#{number}", answer)
            if ">>" in question:
                subject, relation = map(str.strip, question.split(">>"))
                question = ask(relation, subject)
            paragraph = fields["paragraphs"][step["paragraph_support_idx"]]
            sentences = sentences_of(paragraph["paragraph_text"])
            stating = [place for place, sentence in enumerate(sentences) if holds(sentence, step["answer"])]
            yield record(
                "step", question, [(paragraph["title"], excerpt(sentences, {0, *stating[:2]}, 1))], [step["answer"]]
            )


def relations(data: Path) -> Iterator[Fields]:
    for fields in read(data / "relations/train.jsonl.gz"):
        if is_held_out(fields["supports"][0]):
            continue
        relation, subject = fields["query"].split(" ", 1)
        sentences = sentences_of(fields["supports"][0])
        naming = [place for place, sentence in enumerate(sentences) if subject in sentence] or [0]
        stating = [place for place, text in enumerate(sentences) if any(holds(text, a) for a in fields["answers"])]
        needed = {naming[0]}
        if stating:
            needed.add(min(stating, key=lambda place: min(abs(place - named) for named in naming)))
        needed |= {0} if chance(0.5) else set()
        text = excerpt(sentences, needed, 1 if len(needed) == 1 else chance(0.3))
        yield record("relation", ask(relation.replace("_", " "), subject, 0.2), [("", text)], fields["answers"])


def stated_sentences(data: Path) -> Iterator[Fields]:
    by_relation = defaultdict(list)
    for fields in read(data / "relations/sentences.jsonl.gz"):
        if holds(fields["sentence"], fields["object"]) and holds(fields["sentence"], fields["subject"]):
            by_relation[fields["relation"].strip().lower()].append(fields)
    for relation, facts in by_relation.items():
        for fields in some(facts, 10):
            page = ("", untokenised(fields["sentence"]))
            yield record("sentence", ask(relation, fields["subject"]), [page], [untokenised(fields["object"])])
            other = random_.choice(facts)["subject"]
            if chance(0.25) and not holds(page[1], other):
                yield record("sentence-neighbour", ask(relation, other), [page], [])


def squad(data: Path) -> Iterator[Fields]:
    """Keeps the base model's range of questions. Without the answer's sentence, the text is silent."""
    for fields in some(read(data / "squad/train.jsonl.gz"), 2500):
        sentences, answer = sentences_of(fields["supports"][0]), fields["answers"][0]
        stating = [place for place, sentence in enumerate(sentences) if holds(sentence, answer)]
        silent = [sentence for sentence in sentences if answer.lower() not in sentence.lower()]
        title = fields.get("title", "").replace("_", " ")
        if silent and chance(0.35) and not holds(title, answer):
            yield record("squad-silent", fields["question"], [(title, " ".join(some(silent, 2)))], [])
        elif len(stating) == 1:
            yield record(
                "squad",
                fields["question"],
                [(title, excerpt(sentences, {max(stating[0] - 1, 0), *stating}, 0))],
                [answer],
            )


def encyclopedia(data: Path) -> Iterator[Fields]:
    """From Wikipedia's openings and facts: pages that never name their subject, lists of fields, yes and no."""
    facts = defaultdict(dict)
    with gzip.open(data / "wikipedia/facts.tsv.gz", "rt", encoding="utf-8") as lines:
        for subject, relation, value in (line.rstrip("\n").split("\t") for line in lines):
            if not is_held_out(subject):
                facts[subject].setdefault(relation.replace("_", " "), []).append(value)
    openings = {
        page["title"]: sentences_of(untokenised(page["text"][:700]))[:3]
        for page in read(data / "wikipedia/corpus.jsonl.gz")
        if page["title"] in facts or chance(0.05)
    }
    stated, unstated = defaultdict(list), defaultdict(list)
    for title, sentences in openings.items():
        text = " ".join(sentences[:2])
        for relation, values in facts.get(title, {}).items() if len(text) < 330 and bare(title) in text else ():
            if found := [value for value in values if value in text and value not in title]:
                stated[relation].append((title, text, found))
            elif not any(word[:4].lower() in text.lower() for value in values for word in value.split()):
                unstated[relation].append((title, text, []))
    yield from said_or_not(stated, unstated)
    yield from unnamed_subjects(stated)
    yield from field_lists({title: known for title, known in facts.items() if len(known) >= 3})
    yield from polar_facts(stated)
    yield from polar_kinds(openings)


def said_or_not(stated: dict[str, list[Any]], unstated: dict[str, list[Any]]) -> Iterator[Fields]:
    """Like pages, of which some give the fact and the others only names of the same kind, such as a birthplace."""
    for relation in SELDOM_IMPLIED:
        for title, text, values in [*some(stated[relation], 35), *some(unstated[relation], 35)]:
            yield record("said" if values else "unsaid", ask(relation, bare(title), 0.8), [(title, text)], values)


def unnamed_subjects(stated: dict[str, list[Any]]) -> Iterator[Fields]:
    for relation, facts in stated.items():
        for title, text, values in some(facts, 9):
            clause = re.search(r"\b(?:is|was|are|were) (.*)", text)
            if clause and any(value in clause[1] for value in values):
                text = clause[1][0].upper() + clause[1][1:] if chance(0.6) else f"It {clause[0]}"
            yield record("unnamed", ask(relation, bare(title)), [(title, text)], values)
            other = bare(random_.choice(facts)[0])
            if chance(0.25) and not holds(f"{title} {text}", other):
                yield record("unnamed-neighbour", ask(relation, other), [(title, text)], [])


def field_lists(facts: dict[str, dict[str, list[str]]]) -> Iterator[Fields]:
    def listed(title: str, relations: list[str], form: str) -> str:
        return " ".join(
            form.format(Name=name.capitalize(), name=name, subject=bare(title), value=facts[title][name][0])
            for name in relations
        )

    forms = [
        "{Name}: {value}.",
        "{Name}: {value};",
        "The {name} of {subject} is {value}.",
        "{subject}, {name}: {value}.",
    ]
    by_relation = defaultdict(list)
    for title, known in facts.items():
        for relation in known:
            by_relation[relation].append(title)
    for relation, titles in by_relation.items():
        for title in some(titles, 4):
            form, value, other = random_.choice(forms), facts[title][relation][0], random_.choice(titles)
            rest = some([name for name in facts[title] if name != relation and value not in facts[title][name]], 2)
            is_stated = chance(0.6) or not rest
            pages = [(title, listed(title, some(rest + [relation] * is_stated, 3), form))]
            if other != title and chance(0.4):
                pages.append((other, listed(other, [relation], form)))
            yield record("fields", ask(relation, bare(title)), some(pages, 2), [value] * is_stated)


def polar_facts(stated: dict[str, list[Any]]) -> Iterator[Fields]:
    for relation, facts in stated.items():
        for title, text, values in some(facts, 5):
            other_title, _, other_values = random_.choice(facts)
            is_true = chance(0.45) or holds(text, other_values[0])
            value, subject = values[0] if is_true else other_values[0], bare(title)
            is_silent = chance(0.12) and not holds(text, bare(other_title))
            subject = bare(other_title) if is_silent else subject
            asked = relation_question(relation, subject).removeprefix("What is ").rstrip("?")
            question = f"Is {value} {asked}?" if asked.startswith("the ") else f"Is {asked} {value}?"
            yield record("polar-fact", question, [(title, text)], [] if is_silent else ["yes" if is_true else "no"])


def polar_kinds(openings: dict[str, list[str]]) -> Iterator[Fields]:
    """ "Is X a film director?" and "Is X in Peru?", from what an opening sentence says that X is."""
    kind = re.compile(r"\b(?:is|was) an? ((?:[A-Za-z-]+ ){0,3}?[a-z]{3,})(?=[,.]| (?:and|in|of|from|who|that|\w+ed)\b)")
    place = re.compile(r"\bis an? [a-z ]+ in (?:the )?(?:[A-Z][\w ]+, )*([A-Z]\w+(?: [A-Z]\w+)*)[,.]")
    for pattern, count in ((kind, 800), (place, 200)):
        by_last_word = defaultdict(list)
        for title, sentences in openings.items():
            if len(sentences[0]) < 220 and (match := pattern.search(sentences[0])):
                by_last_word[match[1].split()[-1]].append((title, sentences[0], match[1]))
        found = [item for items in by_last_word.values() for item in some(items, 25)]
        for title, text, said in some(found, count):
            is_true = chance(0.5)
            if not is_true:
                said = random_.choice(by_last_word[said.split()[-1]] if chance(0.35) else found)[2]
            words = said.split()
            if pattern is kind:
                words = words[random_.randrange(len(words)) :] if chance(0.5) else words
                said = f"{'an' if words[0][0].lower() in 'aeiou' else 'a'} {' '.join(words)}"
            else:
                said = f"{random_.choice(['in', 'located in'])} {said}"
            if is_true or not all(holds(text, word) for word in words):
                yield record("polar-kind", f"Is {bare(title)} {said}?", [(title, text)], ["yes" if is_true else "no"])


def made_up(data: Path) -> Iterator[Fields]:
    names = (fields["subject"] for fields in read(data / "relations/sentences.jsonl.gz"))
    words = sorted({word for name in names for word in name.split() if re.fullmatch(r"[A-Z][a-z]{3,8}", word)})
    for title, text, subject, relation, answers in contrasts(5500, words, random_):
        name = random_.choice(relation.names)
        if chance(0.45):
            question = re.sub(r"\bS\b", subject, random_.choice(relation.questions)) + "?"
        elif relation.kind == "person" and not name.endswith((" by", " after")) and chance(0.5):
            question = random_.choice([f"Who is the {name} of {subject}?", f"Who is {subject}'s {name}?"])
        else:
            question = relation_question(name, subject)
        yield record("contrast", question, [(title, text)], answers)
    for contrast in contrasts(1500, words, random_):
        if polar := polar_contrast(contrast, words, random_):
            yield record("polar-contrast", polar[0], [(contrast.title, contrast.text)], polar[1])
    for subject, text, place in (whereabouts(words, random_) for _ in range(200)):
        question = random_.choice(["Where is {}?", "What is the location of {}?", "Which place is {} in?"])
        yield record("whereabouts", question.format(subject), [(subject, text)], [place])


def any_wording(data: Path) -> Iterator[Fields]:
    """Short texts whose verbs and nouns are SQuAD's, and so are far more varied than the contrasts'."""
    questions = read(data / "squad/train.jsonl.gz")
    text = " ".join(dict.fromkeys(fields["supports"][0] for fields in questions))
    words, verbs, nouns = (
        [word for word, _ in Counter(re.findall(pattern, text)).most_common(count)]
        for pattern, count in (
            (r"(?<=[a-z] )[A-Z][a-z]{3,8}\b", 5000),
            (r"was (\w+ed) (?:in|by)\b", 200),
            (r" a (\w{4,})[,.]", 300),
        )
    )
    for question, page, answers in (happenings(words, verbs, random_) for _ in range(600)):
        yield record("happening", question, [("", page)], answers)
    for question, page, answers in (amenities(words, nouns, random_) for _ in range(250)):
        yield record("amenity", question, [("", page)], answers)
    for fields in some(questions, 2500):
        stating = [
            sentence for sentence in sentences_of(fields["supports"][0]) if holds(sentence, fields["answers"][0])
        ]
        if len(stating) == 1 and len(stating[0]) < 130:
            yield record("squad-short", fields["question"], [("", stating[0])], fields["answers"][:1])


def is_usable(fields: Fields) -> bool:
    text = " ".join(f"{title} {sentences[0]}" for title, sentences in fields["context"])
    answers = fields["answers"]
    if answers and answers[0] in ("yes", "no"):
        return is_polar(fields["question"])
    return len(text) < 1600 and (not answers or any(holds(text, answer) for answer in answers))


def main(data: Path, out: Path) -> None:
    multihop = (hotpot, whole_chains, chains, steps)
    makers = (*multihop, relations, stated_sentences, squad, encyclopedia, made_up, any_wording)
    records = [fields for maker in makers for fields in maker(data) if is_usable(fields)]
    random_.shuffle(records)
    out.write_text("".join(json.dumps(fields) + "\n" for fields in records), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
