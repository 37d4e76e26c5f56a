"""The relations that invented pages state: the phrasebook's, and more made from its verbs and from any words."""

import random
import tomllib
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

BOOK = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
KINDS = {name: kinds.split("|") for name, kinds in BOOK["kinds"].items()}
WITHIN = BOOK["within"].split("|")
_THINGS = ["firm", "team", "school", "building", "work", "product", "event", "person", "place"]
_IRREGULAR = {"is": "was", "has": "had", "makes": "made", "runs": "ran", "holds": "held", "sits": "sat"}
_IRREGULAR |= {"teaches": "taught", "buys": "bought", "gets": "got", "leads": "led", "does": "did", "sells": "sold"}
_DOUBLED = {
    "begin",
    "run",
    "sit",
    "get",
    "dig",
    "ship",
    "fit",
    "map",
    "log",
    "ban",
    "tag",
    "plan",
    "spot",
    "knit",
    "control",
}
_DOUBLED |= {"cancel", "label"}
_PRESENTS = {then: now for now, then in _IRREGULAR.items()}
# Ways to say who did something, by a name for the doing.
_DONE_BY = ["the {0} was done by {{}}", "<> {0} is handled by {{}}", "{0} falls to {{}}", "{{}} did the {0}"]
_DONE_BY += ["{{}} is responsible for <> {0}", "{0} is the job of {{}}", "the {0} is by {{}}", "{{}} sees to the {0}"]


class Relation(NamedTuple):
    """phrasebook.toml explains the fields."""

    names: list[str]
    of: list[str]
    objects: list[str]
    family: str
    inverse: list[str] = []  # noqa: RUF012 (never changed)
    hop: list[str] = []  # noqa: RUF012
    says: list[str] = []  # noqa: RUF012
    does: list[str] = []  # noqa: RUF012
    clauses: list[str] = []  # noqa: RUF012
    nouns: list[str] = []  # noqa: RUF012
    roles: list[str] = []  # noqa: RUF012
    asks: list[str] = []  # noqa: RUF012
    changes: bool = False


def written_relations() -> list[Relation]:
    relations = []
    for entry in BOOK["relations"]:
        fields = {key: value.split("|") if isinstance(value, str) else value for key, value in entry.items()}
        fields["objects"], fields["family"] = fields.pop("is"), entry.get("family", fields["names"][0])
        relations.append(Relation(**fields))
    return relations


def present(verb: str) -> str:
    if verb.endswith("y") and verb[-2] not in "aeiou":
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x")) else "s")


def base(verb: str) -> str:
    """Of a verb in the present tense."""
    if verb.endswith("ies") and len(verb) > 4:
        return verb[:-3] + "y"
    return "have" if verb == "has" else verb[:-2] if verb.endswith(("sses", "shes", "ches", "does")) else verb[:-1]


def _with_ending(verb: str, ending: str) -> str:
    if verb.endswith("y") and verb[-2] not in "aeiou":
        return verb[:-1] + "i" + ending
    return verb.removesuffix("e") + verb[-1] * (verb in _DOUBLED) + ending


def past(verb: str) -> str:
    """Of a verb in the present tense; any other stays as it is."""
    return _IRREGULAR.get(verb) or (_with_ending(base(verb), "ed") if verb.endswith("s") and verb != "was" else verb)


def gerund(verb: str) -> str:
    """Of a verb in either tense. Empty for an irregular past, whose stem isn't known."""
    verb = _PRESENTS.get(verb, verb)
    if verb in ("is", "has", "died"):
        return {"is": "being", "has": "having", "died": "dying"}[verb]
    if verb.endswith("ed"):
        return verb[:-3] + "ying" if verb.endswith("ied") else verb[:-2] + "ing"
    return _ing(base(verb)) if verb.endswith("s") else ""


def _ing(verb: str) -> str:
    return verb + "ing" if verb.endswith(("y", "ee")) else _with_ending(verb, "ing")


def _relations_of_verbs(group: list[str]) -> Iterator[Relation]:
    """Who did it, where, and when."""
    forms = [verb.split("/") if "/" in verb else [verb, *[_with_ending(verb, "ed")] * 2] for verb in group]
    bases, pasts, participles = (list(column) for column in zip(*forms, strict=True))
    agents = [_with_ending(verb, "or" if verb.endswith(("ate", "ct", "it")) else "er") for verb in bases]
    presents, family = list(map(present, bases)), bases[0]
    yield Relation(
        [*(f"{verb}_by" for verb in participles), *agents],
        _THINGS,
        ["person", "firm"],
        family,
        inverse=[*presents, *(f"{agent}_of" for agent in agents)],
        hop=agents,
        says=[f"{be} {verb} by {{}}" for verb in participles for be in ("is", "was", "has been")]
        + [f"was {participles[0]} in 1990 by {{}}", f"is {participles[0]} each year by {{}}"],
        does=[f"{verb} {{}}" for verb in [*presents, *pasts]],
        clauses=[_DONE_BY[zlib.crc32(verb.encode()) % len(_DONE_BY)].format(_ing(verb)) for verb in bases],
        nouns=agents[:1],
        asks=[f"Who {verb} {{}}?" for verb in [*presents, *pasts]],
        changes=True,
    )
    for kind, word, patterns in (
        ("place", "Where", ("{}_in", "{}_at", "place_{}", "where_{}")),
        ("date", "When", ("{}_on", "year_{}", "date_{}", "{}_date")),
    ):
        names = [pattern.format(verb) for verb in participles for pattern in patterns]
        names += [f"{kind}_of_{_ing(verb)}" for verb in bases]
        says = [f"{be} {verb} in {{}}" for verb in participles for be in ("is", "was")]
        yield Relation(names, _THINGS, [kind], family + kind, says=says, asks=[f"{word} was {{}} {participles[0]}?"])


def _relation_of_nouns(names: list[str], objects: list[str]) -> Relation:
    nouns = [name.replace("_", " ") for name in names]
    names = [name.replace("-", "_") for name in names]
    inverse = [f"{name}_of" for name in names]
    return Relation(names, _THINGS, objects, names[0], inverse=inverse, hop=names, nouns=nouns, changes=True)


def made_relations() -> list[Relation]:
    by_verbs = [relation for group in BOOK["verbs"].split("|") for relation in _relations_of_verbs(group.split())]
    return by_verbs + [_relation_of_nouns(group.split(), ["person", "firm"]) for group in BOOK["roles"].split("|")]


def any_relations(nouns: list[str], participles: list[str], generator: random.Random) -> list[Relation]:
    """Each is too rare to be learned by heart, so they teach the reader to look for the relation's own words."""
    types = ["person", "firm", "place", "product", "number", "date", "material"]
    relations = [_relation_of_nouns([noun], [generator.choice(types)]) for noun in nouns]
    pairs = ("_".join(generator.sample(nouns, 2)) for _ in range(len(nouns) // 3))
    relations += [_relation_of_nouns([pair], [generator.choice(types)]) for pair in pairs]
    for verb in participles:
        word = generator.choice(["by", "by", "by", "in", "at", "to", "with", "from", "for", "on"])
        objects = ["place"] if word in ("in", "at") else ["person", "firm"]
        says, does = [f"{be} {verb} {word} {{}}" for be in ("is", "was")], [f"{verb} {{}}"] * (word == "by")
        relations.append(Relation([f"{verb}_{word}"], _THINGS, objects, verb, says=says, does=does, changes=True))
    return relations
