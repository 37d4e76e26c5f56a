"""Seeded records that need no data files. The benchmarks use them too."""

import json
import random

SYLLABLES = ["ka", "lo", "mi", "ran", "tes", "vor", "bel", "dun", "shi", "pra", "zen", "qui", "hol", "nar", "é", "ß"]
FILLER = (
    "the old trade route crosses a wide plain and many farms supply grain to markets along its length while "
    "several bridges were rebuilt after floods in 1921 with stone from nearby hills"
)
RELATIONS = ["country", "located_in_the_administrative_territorial_entity", "headquarters_location", "part_of"]


def name(generator, words=1):
    return " ".join("".join(generator.choices(SYLLABLES, k=3)).capitalize() for _ in range(words))


def question(generator, number=0, supports=6, candidates=6, sentences=3):
    """The answer is in the support that the subject's own links to first."""
    names = list(dict.fromkeys(name(generator, generator.choice([1, 1, 2])) for _ in range(2 * candidates)))
    names = names[:candidates]
    topics = [name(generator, 2) for _ in range(supports)]
    texts = [f"{topics[0]} is a museum in {topics[1]}. It is far from {topics[-1]}."]
    for index, topic in enumerate(topics[1:]):
        place = names[0] if index == 0 else generator.choice(names[1:])
        text = [f"{topic} is a town in {place}.", "The town has a market."]
        for _ in range(sentences):
            words = generator.choices(FILLER.split(), k=14)
            words.insert(generator.randrange(1, 14), generator.choice(names[1:] + topics[1:2]))
            text.append(" ".join(words).capitalize() + ".")
        texts.append(" ".join(text))
    return {
        "id": f"q{number}",
        "query": f"{generator.choice(RELATIONS)} {topics[0].lower()}",
        "candidates": generator.sample(names, len(names)),
        "supports": generator.sample(texts, len(texts)),
        "answer": names[0],
    }


def questions(count, seed=0, **sizes):
    generator = random.Random(seed)
    return [question(generator, number, **sizes) for number in range(count)]


def tangled(generator):
    """Few words, so that mentions overlap and repeat, names fold alike, and chains form."""
    words = [
        "Ann",
        "ann",
        "Lee",
        "New",
        "York",
        "Yörk",
        "the",
        "city",
        "is",
        "a",
        "she",
        "it",
        "He",
        ".",
        ",",
        "東",
        "-",
    ]
    names = [" ".join(generator.choices(words, k=generator.randint(1, 2))) for _ in range(generator.randint(1, 6))]
    openings = ["", "Ann Lee (born 1950) is a poet. ", "New York is a city. "]
    supports = [
        generator.choice(openings) + " ".join(generator.choices(words, k=generator.randint(0, 25)))
        for _ in range(generator.randint(0, 4))
    ]
    subject = generator.choice(["ann lee", "new york", "", names[0]])
    return {"query": f"part_of {subject}", "candidates": [*names, "York"], "supports": supports}


def with_mentions(count, candidates=20, per_support=50):
    names = [f"Place{number}" for number in range(candidates)]
    mentions = [f"near {names[number % candidates]} and" for number in range(count)]
    supports = [" ".join(mentions[start : start + per_support]) for start in range(0, count, per_support)]
    return {"id": count, "query": "country place0", "candidates": names, "supports": supports}


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def stories(count, seed=0):
    """Questions with no candidates. Every fourth's answer is a word that its story lacks."""
    generator, records = random.Random(seed), []
    for number in range(count):
        people, places = ([name(generator, words) for _ in range(3)] for words in (1, 2))
        lines = [
            f"{person} lives in {place}, a town with a market." for person, place in zip(people, places, strict=True)
        ]
        question, answer = (
            (f"Where does {people[0]} live?", places[0]) if number % 4 else (f"How does {people[0]} feel?", "happy")
        )
        records.append(
            {
                "id": number,
                "question": question,
                "answers": [answer],
                "supports": [" ".join(generator.sample(lines, 3))],
            }
        )
    return records


def knowledge_base(folder, count):
    """Writes a corpus and its facts. A museum's country is a link away, and a town's is in its own text."""
    generator, documents, facts = random.Random(0), [], [("subject", "relation", "object")]
    countries = [name(generator) for _ in range(12)]
    for _ in range(count // 2):
        museum, town, (country, other) = name(generator, 2), name(generator, 2), generator.sample(countries, 2)
        documents.append({"title": museum, "text": f"{museum} is a museum in {town}. It shows maps of {other}."})
        documents.append({"title": town, "text": f"{town} is a town in {country}."})
        facts += [(museum, "country", country), (town, "country", country)]
    (folder / "corpus.jsonl").write_bytes(jsonl(documents))
    (folder / "facts.csv").write_text("".join(",".join(fact) + "\n" for fact in facts), "utf-8")
    return folder / "corpus.jsonl", folder / "facts.csv"
