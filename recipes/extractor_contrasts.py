"""Made-up pages on which only the relation, its direction or its time tells an answer from its neighbours.

Encyclopedias seldom leave a question unanswered while giving another answer of the same kind. Working notes often do.
The wordings are model-written.
"""

import random
from collections.abc import Iterator
from typing import NamedTuple

# For each kind of subject, and each relation: the kind of value | names | questions | statements. S is the subject and
# V the value.
_RELATIONS = {
    "person": """
        place | birthplace, place of birth | Where was S born | was born in V, is a native of V
        place | place of death | Where did S die | died in V, passed away in V
        place | residence, home town | Where does S live | lives in V, has settled in V, now resides in V
        place | place of burial | Where is S buried | is buried in V, was laid to rest in V
        place | office, work location | Where is S based | works out of V, is stationed in V
        person | spouse, partner | Who is S married to, Who did S marry | married V, is the spouse of V
        person | manager, supervisor, boss | Who does S report to, Who manages S | answers to V, is supervised by V, reports to V
        person | teacher, tutor | Who taught S | studied under V, was a pupil of V, was taught by V
        person | student, pupil | Whom did S teach | taught V, tutored V
        person | father | Who is S's father | is the child of Mr V, has a father called V
        person | deputy, stand-in | Who covers for S | is deputised by V, hands over to V when away
        person | sibling | Who is S's sibling | is the sibling of V, is a twin of V
        body | employer, company | Who employs S, Where does S work | works for V, is on the staff of V, has a job at V
        body | school, educated at | Where did S study | graduated from V, studied at V, has a degree from V
        body | member of, club | What does S belong to | belongs to V, is a member of V
        body | sponsor | Who sponsors S | is sponsored by V, has the backing of V
        date | born, date of birth | When was S born | was born in V
        date | died, date of death | When did S die | died in V
        date | start date, hired | When did S join, When did S start | joined in V, was hired in V, came aboard in V
        date | retired | When did S retire | retired in V, stepped down in V
    """,
    "body": """
        person | founder, founded by | Who founded S, Who set up S | was founded by V, was started by V, was set up by V
        person | chief executive, head, ceo | Who runs S, Who leads S | is led by V, is headed by V, is run by V
        person | contact, account manager | Who is the contact at S | can be reached through V, has V as its contact
        person | treasurer | Who keeps the accounts of S | has its books kept by V, has V as treasurer
        body | parent company, owner, owned by | Who owns S, Who bought S | is a subsidiary of V, was acquired by V, belongs to V
        body | subsidiary | What does S own, Which firm did S buy | acquired V, owns V, took over V
        body | supplier | Who supplies S | is supplied by V, gets its parts from V, buys from V
        body | customer, client | Who does S supply | supplies V, sells to V, delivers to V
        body | auditor | Who audits S | is audited by V
        body | competitor, rival | Who competes with S | competes with V, is a rival of V
        body | insurer | Who insures S | is insured by V, has a policy with V
        place | headquarters, head office | Where is S headquartered | is headquartered in V, has its main office in V, is run from V
        place | place of founding | Where was S founded | was founded in V, began in V
        place | warehouse, depot | Where is the warehouse of S | keeps its stock in V, has a depot in V
        date | founded, inception | When was S founded | was founded in V, dates from V, has traded since V
        date | closed, dissolved | When did S close | closed in V, was wound up in V
        date | listed | When did S go public | was floated in V, went public in V
        count | employees, staff, headcount | How many people does S employ | employs V people, has a staff of V
        count | branches, shops | How many branches does S have | has V branches, operates V outlets
        money | revenue, turnover | How much does S earn | turns over V, had sales of V
        money | debt | How much does S owe | owes V, has debts of V
    """,
    "thing": """
        person | designer, designed by | Who designed S | was designed by V, is the work of the designer V
        person | owner, owned by | Who owns S | is owned by V, belongs to V
        person | tester, inspector | Who tested S, Who inspects S | is inspected by V, was tested by V
        person | approver, approved by | Who approved S | was approved by V, was signed off by V
        person | namesake, named after | Who is S named after | is named after V, takes its name from V
        body | manufacturer, builder | Who makes S, Who built S | is made by V, was built by V
        body | operator | Who operates S | is operated by V
        body | distributor, seller | Who sells S | is sold by V, is distributed by V
        body | funder | Who paid for S | was funded by V, was paid for by V
        body | repairer | Who repairs S | is repaired by V, goes to V for repairs
        thing | predecessor, replaces, follows | What did S replace, What came before S | replaced V, succeeded V, superseded V
        thing | successor, replaced by, followed by | What replaced S, What came after S | was replaced by V, gave way to V, was succeeded by V
        thing | dependency, depends on | What does S depend on | depends on V, needs V, relies on V
        thing | used by | What uses S | is used by V, is needed by V
        place | location, site | Where is S | stands in V, is kept in V, is located in V
        place | origin, made in | Where was S made | was made in V, was assembled in V
        date | launched, release date | When was S launched | was launched in V, came out in V
        date | withdrawn, end date | When was S withdrawn | was withdrawn in V, was discontinued in V
        date | renovated, upgraded | When was S renovated | was overhauled in V, was renovated in V
        date | deadline, due date | When is S due | is due in V, must be finished by V
        money | price, cost | How much does S cost | costs V, sells for V, is priced at V
        money | deposit | What deposit does S need | needs a deposit of V
        count | weight | How much does S weigh | weighs V kg
        count | length | How long is S | is V metres long
    """,
}
_PRESENT = {"died": "die", "married": "marry", "studied": "study", "joined": "join", "replaced": "replace"}
_PRESENT |= {"acquired": "acquire", "closed": "close", "retired": "retire", "taught": "teach", "came": "come"}
_MONTHS = ["January", "March", "April", "June", "August", "October", "December"]


class Relation(NamedTuple):
    kind: str
    names: list[str]
    questions: list[str]
    statements: list[str]


class Contrast(NamedTuple):
    title: str
    text: str
    subject: str
    relation: Relation
    answers: list[str]


def relations_of(subject_kind: str) -> list[Relation]:
    rows = (map(str.strip, line.split("|")) for line in _RELATIONS[subject_kind].strip().splitlines())
    return [Relation(kind, *(cell.split(", ") for cell in cells)) for kind, *cells in rows]


def invent(kind: str, words: list[str], chance: random.Random) -> str:
    first, second = chance.sample(words, 2)
    year, number = chance.randrange(1850, 2030), chance.randrange(2, 10 ** chance.randrange(2, 5))
    forms = {
        "person": [f"{first} {second}"],
        "place": [first, first, f"{chance.choice(['Port', 'East', 'San'])} {first}"],
        "body": [first, f"{first} {chance.choice(['Ltd', 'Systems', 'Institute', 'Foods', 'Works', 'Partners'])}"],
        "thing": [first, f"{first} {chance.choice(['II', '300', 'Tower', 'Engine', 'Press'])}"],
        "date": [str(year), f"{chance.choice(_MONTHS)} {year}"],
        "count": [f"{number:,}"],
        "money": [f"${number:,}", f"{number:,} pounds", f"€{number % 90 + 1} million"],
    }
    return chance.choice(forms[kind])


def contrasts(count: int, words: list[str], chance: random.Random) -> Iterator[Contrast]:
    """`words` are capitalised ones to make names of."""
    for _ in range(count):
        subject_kind = chance.choice(list(_RELATIONS))
        relations, subject = relations_of(subject_kind), invent(subject_kind, words, chance)
        asked = chance.choice(relations)
        others = [relation for relation in relations if relation is not asked]
        rivals = [relation for relation in others if relation.kind == asked.kind] or others
        stated = {id(r): r for r in (chance.choice(rivals), *chance.sample(others, chance.randrange(2)))}.values()
        clauses = [_stating(relation, invent(relation.kind, words, chance), chance) for relation in stated]
        value, rival = invent(asked.kind, words, chance), invent(asked.kind, words, chance)
        clause, twist = _stating(asked, value, chance), chance.random()
        is_stated = twist < 0.58
        if is_stated:
            clauses.append(clause)
        if twist < 0.16 or twist > 0.94:
            clauses += _untrue_now(asked, rival, chance, beside_the_truth=is_stated)
        chance.shuffle(clauses)
        title = subject if chance.random() < 0.6 else ""
        text = _joined(
            clauses, subject, chance.choice(["He", "She"]) if subject_kind == "person" else "It", title, chance
        )
        if 0.16 < twist < 0.24 or 0.84 < twist < 0.94:
            text += f" {invent(subject_kind, words, chance)} {_stating(asked, rival, chance)}."
        yield Contrast(title, text, subject, asked, [value] if is_stated else [])


def polar_contrast(contrast: Contrast, words: list[str], chance: random.Random) -> tuple[str, list[str]] | None:
    """Yes for the stated value, no for another, and neither where the page leaves the relation out."""
    is_true = bool(contrast.answers) and chance.random() < 0.6
    value = contrast.answers[0] if is_true else invent(contrast.relation.kind, words, chance)
    verb, _, rest = _stating(contrast.relation, value, chance).partition(" ")
    if verb in ("is", "was"):
        question = f"{verb.capitalize()} {contrast.subject} {rest}?"
    elif verb == "has" and rest.startswith(("a ", "debts", value)):
        question = f"Does {contrast.subject} have {rest}?"
    elif verb.endswith("s") and not verb.endswith(("has", "oes", "ies")):
        question = f"Does {contrast.subject} {verb[:-1]} {rest}?"
    elif verb in _PRESENT:
        question = f"Did {contrast.subject} {_PRESENT[verb]} {rest}?"
    else:
        return None
    return question, ["yes" if is_true else "no"] if contrast.answers else []


def whereabouts(words: list[str], chance: random.Random) -> tuple[str, str, str]:
    """A subject, a page that says where it is only in passing, and the place."""
    subject, place = invent("thing", words, chance), invent("place", words, chance)
    noun = chance.choice(["hotel", "school", "firm", "farm", "theatre", "workshop", "library", "village", "shop"])
    said = f"{noun} {chance.choice(['in', 'in', 'at', 'based in', 'situated in'])} {place}"
    more = chance.choice(relations_of("thing")[:10])
    ending = _stating(more, invent(more.kind, words, chance), chance)
    return subject, f"{chance.choice([f'{subject} is a', 'A'])} {said}. It {ending}.", place


def happenings(words: list[str], verbs: list[str], chance: random.Random) -> tuple[str, str, list[str]]:
    """A question, a page and its answers, in verbs of any kind. They keep a reader from declining unfamiliar words."""
    subject, (asked, other) = invent(chance.choice(["thing", "body"]), words, chance), chance.sample(verbs, 2)
    kind, preposition, question = chance.choice(
        [("date", "in", "When was {} {}?"), ("place", "in", "Where was {} {}?"), ("person", "by", "Who was {} {} by?")]
    )
    value, rival, is_stated = invent(kind, words, chance), invent(kind, words, chance), chance.random() < 0.8
    facts = [(asked, value)] * is_stated + [(other, rival)] * (not is_stated or chance.random() < 0.4)
    passive = "was " if kind == "person" or chance.random() < 0.5 else ""
    clauses = [f"{passive}{verb} {preposition} {said}" for verb, said in chance.sample(facts, len(facts))]
    return question.format(subject, asked), _joined(clauses, subject, "It", "", chance), [value] * is_stated


def amenities(words: list[str], nouns: list[str], chance: random.Random) -> tuple[str, str, list[str]]:
    """Whether something has a thing: yes, no, or the page doesn't say."""
    subject, (asked, other) = invent("thing", words, chance), chance.sample(nouns, 2)
    said, answers = chance.choice([([f"has a {asked}"], ["yes"]), ([f"has no {asked}"], ["no"]), ([], []), ([], [])])
    clauses = [*said, chance.choice([f"has a {other}", f"is a {other} in {invent('place', words, chance)}"])]
    chance.shuffle(clauses)
    question = chance.choice([f"Does {subject} have a {asked}?", f"Is there a {asked} at {subject}?"])
    return question, _joined(clauses, subject, "It", "", chance), answers


def _stating(relation: Relation, value: str, chance: random.Random) -> str:
    return chance.choice(relation.statements).replace("V", value)


def _untrue_now(relation: Relation, value: str, chance: random.Random, *, beside_the_truth: bool) -> list[str]:
    verb, _, rest = _stating(relation, value, chance).partition(" ")
    if verb == "is":
        forms = [
            f"is not {rest}",
            f"was once {rest}",
            f"used to be {rest}",
            f"was previously {rest}",
            f"is no longer {rest}",
        ]
        return [chance.choice(forms if beside_the_truth else forms[:1])]
    if verb == "was":
        return [chance.choice([f"was not {rest}", f"was never {rest}", f"is wrongly said to have been {rest}"])]
    if verb.endswith("s") and verb not in ("has", "goes", "relies", "supplies"):
        forms = [f"does not {verb[:-1]} {rest}", f"used to {verb[:-1]} {rest}", f"no longer {verb} {rest}"]
        return [chance.choice(forms if beside_the_truth else forms[:1])]
    return []


def _joined(clauses: list[str], subject: str, pronoun: str, title: str, chance: random.Random) -> str:
    text = f"{chance.choice([subject, pronoun]) if title else subject} {clauses[0]}"
    for clause in clauses[1:]:
        text += (
            chance.choice([" and", f". {pronoun}", f". {pronoun}", f"; {pronoun.lower()}", f". {subject}"])
            + f" {clause}"
        )
    return f"{text}."
