"""Writes facts about an invented thing as a page, in many kinds of sentence."""

import itertools
import random
from dataclasses import dataclass, field, replace
from typing import Literal

from recipes.reading.phrasebook import KINDS, WITHIN, Relation, base, gerund, past, present

# A fact holds, or is denied, or held once, or is only planned or rumoured.
Status = Literal["holds", "denied", "former", "unsure"]

_ADJECTIVES = ["small", "large", "well-known", "historic", "modern", "private", "popular", "quiet", "leading", "local"]
_OPENERS = ["In 1998, ", "Since then ", "However, ", "After the war, ", "According to the records, ", "For many years "]
_OPENERS += [
    "As is well known, ",
    "Later ",
    "By all accounts, ",
    "In fact ",
    "At the age of ten ",
    "Like many others, ",
]
_TAILS = [" in 1987", " as well", " to this day", " after a long delay", ", as records show", " for the most part"]
_TAILS += [" during the winter", " at great expense", " with much success", " last year", " since 2004", " (see below)"]
_ASIDES = ["is widely admired", "has changed little", "attracts little notice", "has a long history", "is doing well"]
_ASIDES += ["is not well known", "was never famous", "was formerly much larger", "no longer gives interviews"]
_MENTIONS = ["was once compared to {}", "is often confused with {}", "is mentioned alongside {}", "is older than {}"]
_MENTIONS += ["has nothing to do with {}", "was in a dispute with {}", "appears in a report on {}", "is unlike {}"]
_DOUBTS = ["It is often wrongly said that", "Some falsely claim that", "It is a myth that", "It is not true that"]
_DOUBTS += ["There is no evidence that", "Rumour has it that", "An early report mistakenly stated that"]
_ONCE = ["until 2011", "until last spring", "formerly", "in the past", "before the move", "originally", "at one time"]
_PREPOSITIONS = ["after the", "for a", "despite the", "during a", "with little", "because of the", "as part of a"]
# What stands between a subject and its verb without changing what is said.
_LEAD_INS = ["went on to", "came to", "continues to", "is known to", "chose to", "happens to", "was the first to"]
# One thing took another's place. {0} is the noun, {1} what holds now and {2} what held once.
_HANDOVERS = ["{1} replaced {2} as <> {0}", "{1} succeeded {2} as {0}", "{2} was succeeded as {0} by {1}"]
_HANDOVERS += ["<> {0} changed from {2} to {1}", "{1} has been <> {0} since {2} withdrew", "<> {0} was {2}, then {1}"]
_HANDOVERS += [
    "{2} gave way to {1} as <> {0}",
    "after {2}, {1} became <> {0}",
    "until May <> {0} was {2}; today it is {1}",
    "<> {0}, once {2}, is now {1}",
]


@dataclass(eq=False)
class Thing:
    name: str
    type: str
    kind: str  # such as "town"
    pronouns: tuple[str, str, str]
    facts: list["Statement"] = field(default_factory=list)
    passing: list["Thing"] = field(default_factory=list)  # those that its page names, and states nothing about
    within: "Thing | None" = None
    has_page: bool = False
    beside_country: bool = False  # it is written "Lyon, France"


@dataclass(eq=False)
class Statement:
    relation: Relation
    object: Thing
    status: Status = "holds"
    backwards: bool = False  # the relation runs from the object to the page's thing
    instead_of: Thing | None = None  # "in Cork, not Graz"
    is_current: bool = False  # it stands against one that held once


class Writer:
    def __init__(self, generator: random.Random, nouns: list[str], participles: list[str]) -> None:
        """The words fill out sentences, so that the reader meets words that mean nothing to the question."""
        self._generator, self._pick, self._nouns = generator, generator.choice, nouns
        self._participles = participles

    def _chance(self, probability: float) -> bool:
        return self._generator.random() < probability

    def page(self, thing: Thing, others: list[Thing], *, named: bool) -> str:
        """`others` may be mentioned in passing. If not `named`, a title alone says what the page is about."""
        facts = self._generator.sample(thing.facts, len(thing.facts))
        remarks = [self._remark(thing, other) for other in thing.passing]
        if self._chance(0.07):
            lines = [self._field(fact) or self._sentence(thing, [fact]) for fact in facts]
            return "\n".join([self._opening(thing, [], named), *lines, *remarks])
        changes = self._changes(thing, facts, named)
        sentences = [self._opening(thing, facts, named), *changes, *remarks]
        while facts:
            size = self._pick([1, 1, 2, 2, 3])
            sentences.append(self._sentence(thing, facts[:size], named=named))
            facts = facts[size:]
        if others and self._chance(0.3):
            passing = self._pick(_MENTIONS).format(self._pick(others).name)
            sentences.insert(self._generator.randint(1, len(sentences)), _closed(f"{thing.pronouns[0]} {passing}"))
        return " ".join(sentences)

    def _remark(self, thing: Thing, other: Thing) -> str:
        """A sentence of any words, in which the other thing has some part."""
        nouns, verbs = self._generator.sample(self._nouns, 2), self._generator.sample(self._participles, 2)
        nouns[0] = present(nouns[0])  # a plural is made alike
        to, (it, them, its) = self._pick(["for", "from", "to", "with", "against", "about", "towards"]), thing.pronouns
        forms = [f"{nouns[0]} {verbs[0]} {to} {other.name} {verbs[1]} {self._pick(['near', 'beside', 'past'])} {them}"]
        forms += [f"{nouns[0]} from {other.name} {verbs[0]} {them}", f"{it} {verbs[0]} {nouns[0]} {to} {other.name}"]
        forms += [f"{its} {nouns[1]} was {verbs[0]} {to} {other.name}", f"{other.name} {verbs[0]} a similar {nouns[1]}"]
        forms += [f"{nouns[0]} once {verbs[0]} {them} to {other.name}", f"{it} also has {nouns[0]} {to} {other.name}"]
        return _closed(self._pick(forms))

    def _changes(self, thing: Thing, facts: list[Statement], named: bool) -> list[str]:
        """Sentences that tell what held once from what holds now by the order of events. Takes their facts."""
        sentences = []
        for old, new in itertools.permutations(list(facts), 2):
            is_pair = old.status == "former" and new.is_current and old.relation is new.relation
            if not is_pair or old.backwards != new.backwards or not _is_plain(new) or self._chance(0.55):
                continue
            subject, (pronoun, _, whose) = self._reference(thing, named), thing.pronouns
            then, now = (self._predicate(replace(fact, status="holds", is_current=False)) for fact in (old, new))
            nouns = new.relation.roles if new.backwards else new.relation.nouns
            names = self._object(new.object), self._object(old.object)
            forms = [self._pick(_HANDOVERS).replace("<>", whose).format(noun, *names) for noun in nouns[:2]]
            if now:
                forms += [f"{subject} {self._pick(['left', 'parted with', 'gave up'])} {names[1]} in 2015 and {now}"]
                forms += [
                    f"{subject} {_in_past(then)} {self._pick(['at first', 'for years'])}, but {pronoun} now {now}"
                ]
                forms += [f"after {_as_gerund(then)}, {subject} {now}"] * bool(_as_gerund(then))
                forms += [f"once {_reduced(then)}, {subject} {now}"] * bool(_reduced(then))
            if new.object.type == "place" and not new.backwards and new.relation.family in ("located", "residence"):
                forms += [f"{subject} moved from {names[1]} to {names[0]}"] * (thing.type != "person")
            if forms:
                sentences.append(_closed(self._pick(forms)))
                facts[:] = [fact for fact in facts if fact not in (old, new)]
        return sentences

    def _opening(self, thing: Thing, facts: list[Statement], named: bool) -> str:
        """Takes some of the facts."""
        kind = f"{self._pick(_ADJECTIVES)} {thing.kind}" if self._chance(0.4) else thing.kind
        kind = f"{'an' if kind[0] in 'aeiou' else 'a'} {kind}"
        name = f"The {thing.name}" if thing.type in ("building", "river", "event") and self._chance(0.5) else thing.name
        name += self._dates(facts) if named else ""
        if thing.within:
            holder, lies = self._object(thing.within), self._pick(WITHIN)
            forms = [f"{name} is {kind} in {holder}"] * 4 + [f"{name} is {kind} of {holder}"]
            forms += [f"{name} {lies.format(holder)}", f"{name}, {kind}, {lies.format(holder)}"]
            forms += [f"{name} is {kind} that {lies.format(holder)}", f"{name} is {kind}. It {lies.format(holder)}"]
            forms += [f"{name} is {kind} {self._pick(['on the coast of', 'in the east of', 'located in'])} {holder}"]
            forms += [f"{name} is {kind} on a river, with a busy market, in {holder}"]
            forms += [f"{name} is the {self._pick(['capital', 'largest city', 'chief port'])} of {holder}"] * (
                thing.type == "place" and not any("capital" in fact.relation.names for fact in thing.within.facts)
            )
            return _closed(self._pick(forms if named else [f"{kind} in {holder}", f"It {lies.format(holder)}"]))
        start = f"{name} {self._pick(['is', 'is', 'was'])} {kind}" if named else kind
        if self._chance(0.6):  # an opening says where its thing is, if the page does
            facts.sort(key=lambda fact: fact.relation.family == "located")
        if not facts or self._chance(0.3) or not (said := self._predicate(facts[-1])):
            return _closed(start)
        first = facts.pop()
        if first.relation.family == "located" and _is_plain(first) and self._chance(0.6):
            return _closed(f"{start} {self._pick(['in', 'in', 'in', 'at', 'of'])} {self._object(first.object)}")
        if facts and self._chance(0.4) and (second := self._predicate(facts[-1])):
            facts.pop()
            if _reduced(said) and _reduced(second):
                return _closed(f"{start} {_reduced(said)}{self._pick([' and', ',', ', and'])} {_reduced(second)}")
            said = f"{said} and {second}"
        forms = [f"{start} {self._which(thing)} {said}", f"{start}, and {said}"]
        forms += [f"{name} {said}", f"{name}, {kind}, {said}"] * named
        if _reduced(said):
            forms += [f"{start}{self._pick(['', ','])} {_reduced(said)}"] * 4 + [f"{_reduced(said)}, {start}"] * named
        return _closed(self._pick(forms))

    def _dates(self, facts: list[Statement]) -> str:
        """The bracket after a person's name. Takes the facts that it gives."""
        plain = {fact.relation.names[0]: fact for fact in facts if _is_plain(fact) and not fact.backwards}
        if "date_of_birth" not in plain or self._chance(0.4):
            return ""
        sides = []
        for event in ("birth", "death") if "date_of_death" in plain else ("birth",):
            given = [plain[name] for name in (f"date_of_{event}", f"place_of_{event}") if name in plain]
            sides.append(self._pick([" in ", ", "]).join(self._object(fact.object) for fact in given))
            facts[:] = [fact for fact in facts if fact not in given]
        return f" ({self._pick([' - ', '–']).join(sides)})" if len(sides) > 1 else f" (born {sides[0]})"  # noqa: RUF001

    def _field(self, fact: Statement) -> str:
        nouns = fact.relation.roles if fact.backwards else fact.relation.nouns
        labels = [*nouns, *(name.replace("_", " ") for name in fact.relation.names[:2] if not fact.backwards)]
        if not labels or not _is_plain(fact):
            return ""
        label = self._pick(labels)
        return f"{label.title() if self._chance(0.3) else _capital(label)}: {self._object(fact.object)}"

    def _sentence(self, thing: Thing, facts: list[Statement], *, named: bool = False) -> str:
        """Predicates share one subject. Other clauses have their own."""
        subject = self._reference(thing, named)
        predicates = [said for fact in facts if (said := self._predicate(fact))]
        if len(predicates) < len(facts) or self._chance(0.35):
            clauses = [self._clause(thing, fact, named) for fact in facts]
            return _closed(
                self._pick([", and ", "; ", ", whereas ", ", while ", ", but ", " and ", ", though "]).join(clauses)
            )
        if self._chance(0.12):
            predicates.insert(self._generator.randint(0, len(predicates)), self._pick(_ASIDES))
        first, *rest = predicates
        joined = self._joined(predicates)
        forms = [f"{subject} {joined}"] * 4 + [f"{self._pick(_OPENERS)}{subject} {joined}"]
        forms += [f"{self._filler()}, {subject} {joined}"]
        forms += [_reduced(joined) or joined] * (0 if named else 3)
        if rest:
            others = self._joined(rest)
            forms += [f"{self._pick(['Although', 'While', 'Though'])} {subject} {first}, {thing.pronouns[0]} {others}"]
            forms += [f"{thing.name if named else 'the ' + thing.kind}, {self._which(thing)} {first}, {others}"]
            forms += [f"{_reduced(first)}, {subject} {others}"] * (3 if _reduced(first) else 0)
            if doing := _as_gerund(first):
                forms += [f"{subject} {others}{self._pick([', ', ' while ', ', besides '])}{doing}"]
                forms += [f"{doing}, {subject} {others}"]
            if first.startswith(("is the ", "is a ")):
                forms += [f"{first[3:]}, {subject} {others}"] * 3
        return _closed(self._pick(forms))

    def _joined(self, predicates: list[str]) -> str:
        parts = predicates[:1]
        for earlier, said in itertools.pairwise(predicates):
            shared = _reduced(earlier) and _reduced(said) and self._chance(0.6)
            parts.append(_reduced(said) if shared else said)
        last = self._pick([" and ", " and ", ", and ", " but ", ", but ", " and also "])
        return last.join(filter(None, [", ".join(parts[:-1]), parts[-1]]))

    def _reference(self, thing: Thing, named: bool) -> str:
        short = thing.name.split()[-1] if thing.type == "person" else f"the {thing.kind}"
        other = short if thing.type == "person" else f"{self._pick(['the', 'this'])} {self._pick(KINDS[thing.type])}"
        forms = [thing.pronouns[0]] * 3 + [thing.name, short, other] * (named or thing.type != "person")
        return self._pick([form for form in forms if named or form != thing.name])

    def _which(self, thing: Thing) -> str:
        return "who" if thing.type == "person" else self._pick(["which", "that"])

    def _object(self, thing: Thing, fact: Statement | None = None) -> str:
        """With any facts of its own that have no page to stand on."""
        name = thing.name
        if thing.beside_country and thing.within:
            name = f"{name}, {thing.within.name}"
        elif thing.type in KINDS and self._chance(0.12):
            described = [f"the {thing.kind} {name}", f"{name}, a {self._pick(_ADJECTIVES)} {thing.kind},"]
            name = self._pick([*described, *[f"the {thing.kind} of {name}"] * 2 * (thing.type in ("place", "region"))])
        elif thing.type in ("building", "river", "prize", "school", "team", "event") and self._chance(0.5):
            name = f"the {name}"
        if fact and fact.instead_of:
            wrong = fact.instead_of.name
            name = self._pick([f"{name}, not {wrong},", f"{name} rather than {wrong}", f"{name} and not {wrong}"])
        if fact and thing.facts and not thing.has_page and (said := self._predicate(thing.facts[0])):
            forms = [f"{thing.name}, {self._which(thing).replace('that', 'which')} {said},"]
            name = self._pick(forms + [f"{thing.name}, a {thing.kind} {_reduced(said)},"] * bool(_reduced(said)))
        return name

    def _predicate(self, fact: Statement) -> str:
        """Empty where the relation has none in that direction."""
        relation = fact.relation
        verbs, own, others = (relation.says, relation.roles, relation.nouns)
        if fact.backwards:
            verbs, own, others = (relation.does, relation.nouns, relation.roles)
        forms = verbs * 2 + [f"is {self._pick(['the', 'a'])} {noun} of {{}}" for noun in own[:3]]
        if not forms or (others and self._chance(0.05)):
            if not others:
                return ""
            forms = [f"has {{}} as {self._pick(others)}", f"has a {self._pick(others)}, {{}},"]
        said = self._with_status(self._pick(forms), fact)
        start, _, preposition = said.removesuffix(" {}").rpartition(" ")
        if fact.instead_of and said.endswith(" {}") and preposition in ("in", "by", "at", "for") and self._chance(0.5):
            return f"{start} not {preposition} {fact.instead_of.name} but {preposition} {self._object(fact.object)}"
        said = said.format(self._object(fact.object, fact))
        if fact.instead_of is None and fact.status == "holds" and self._chance(0.2):
            return said + self._pick([self._pick(_TAILS), f" {self._filler()}"])
        return said

    def _filler(self) -> str:
        return f"{self._pick(_PREPOSITIONS)} {self._pick(self._nouns)}"

    def _with_status(self, said: str, fact: Statement) -> str:
        verb, _, rest = said.partition(" ")
        is_be, is_present = verb in ("is", "was"), verb.endswith("s") and verb != "was"
        if fact.status == "denied":
            if is_be:
                return self._pick([f"{verb} not {rest}"] * 3 + [f"{verb} never {rest}", f"{verb}n't {rest}"])
            if is_present:
                return self._pick([f"does not {base(verb)} {rest}", f"doesn't {base(verb)} {rest}", f"never {said}"])
            return self._pick(
                [f"never {said}", f"did not {'die' if verb == 'died' else verb.removesuffix('ed')} {rest}"]
            )
        if fact.status == "former":
            once = self._pick(["formerly", "formerly", "previously", "once", "originally", "at first", "earlier"])
            then = _in_past(said)
            forms = [f"was {once} {rest}" if is_be else f"{once} {then}"] * 4
            forms += [f"{then} {self._pick(['until 2009', 'until last year', 'in the past', 'before that'])}"] * 2
            if is_be:
                return self._pick([*forms, f"used to be {rest}", f"is no longer {rest}"])
            return self._pick(forms + [f"used to {base(verb)} {rest}", f"no longer {said}"] * is_present)
        if fact.status == "unsure":
            infinitive = f"be {rest}" if is_be else f"{base(verb) if is_present else 'have ' + verb} {rest}"
            return f"{self._pick(['is wrongly said to', 'was mistakenly thought to', 'had hoped to'])} {infinitive}"
        if fact.is_current and self._chance(0.7):
            now = self._pick(["now", "now", "currently", "today", "nowadays", "since"])
            return f"is {now} {rest}" if is_be else f"{now} {said}"
        if is_present and not is_be and verb != "has" and self._chance(0.06):
            return f"{self._pick(_LEAD_INS)} {base(verb)} {rest}"
        if self._chance(0.08):
            adverb = self._pick(
                ["itself", "in turn", "then", "later", "also", "still", "soon", "eventually", "largely"]
            )
            return f"{verb} {adverb} {rest}" if is_be else f"{adverb} {said}"
        return said

    def _clause(self, thing: Thing, fact: Statement, named: bool) -> str:
        relation, subject = fact.relation, self._reference(thing, named)
        nouns, verbs = (relation.roles, relation.says) if fact.backwards else (relation.nouns, relation.does)
        target = thing.pronouns[1] if subject == thing.pronouns[0] else subject
        whose = thing.pronouns[2] if subject == thing.pronouns[0] else f"{subject}'s"
        status = fact.status
        if subject == thing.pronouns[0] and thing.type not in ("person", "place") and self._chance(0.15):
            target = f"{self._pick(['the', whose])} {self._pick(self._nouns)}"  # "X built the nave", on a church's page
        if status == "unsure" and self._chance(0.6):
            claim = Statement(relation, fact.object, backwards=fact.backwards)
            return f"{self._pick(_DOUBTS)} {self._clause(thing, claim, named)}"
        name, forms = self._object(fact.object, fact), []
        if status == "former" and self._chance(0.2) and (said := self._predicate(replace(fact, status="holds"))):
            return f"{self._pick(_ONCE)} {subject} {_in_past(said)}"
        if said := self._predicate(fact):
            forms += [f"{subject} {said}"] * 2
        if verbs:
            done = self._with_status(self._pick(verbs), fact).format(target)
            forms += [f"{name} {done}"] * 3 + [f"it was {name} {self._which(fact.object)} {done}"]
        if verbs and relation.says and _is_plain(fact) and not fact.backwards and relation.objects == ["place"]:
            forms.append(f"{name} is where {subject} {self._pick(relation.says).rpartition(' ')[0].rpartition(' ')[0]}")
        if status == "holds" and not fact.backwards:
            forms += [clause.replace("<>", whose).format(name) for clause in relation.clauses] * 2
        if nouns and status != "unsure":
            noun, be = self._pick(nouns), self._pick(["is", "is", "was"])
            if status == "former":
                noun, be = self._pick(
                    [(f"{self._pick(['former', 'previous', 'old'])} {noun}", be), (noun, "used to be")]
                )
            elif status == "denied":
                be += " not"
            elif self._chance(0.2):
                noun = f"{self._pick(['current', 'present', 'new', 'main', 'only'])} {noun}"
            at = "in " if fact.object.type == "place" and self._chance(0.5) else ""
            if status == "former" and self._chance(0.3):
                return f"{self._pick(_ONCE)} {whose} {self._pick(nouns)} was {at}{name}"
            forms += [f"{whose} {noun} {be} {at}{name}"] * 2 + [f"{name} {be} {whose} {noun}"]
            forms += [f"the {noun} of {target} {be} {at}{name}", f"the {noun} {be} {at}{name}"]
            forms += [f"{name} {be} the {noun} of {target}", f"{name} {be} the {noun}"]
            if status != "denied" and be != "used to be":
                aside = self._pick(_ASIDES)
                forms += [f"{whose} {noun}, {name}, {aside}", f"{name}, {whose} {noun}, {aside}"]
                forms += [f"{name} {self._pick(['serves', 'acts'])} as {noun}"] * (fact.object.type == "person")
                if not fact.object.has_page and fact.object.facts and (own := self._predicate(fact.object.facts[0])):
                    forms = [f"{whose} {noun}{comma} {fact.object.name}{comma} {own}" for comma in ("", ",")]
        return self._pick(forms) if forms else f"{subject} {self._pick(_MENTIONS).format(name)}"


def _is_plain(fact: Statement) -> bool:
    return fact.status == "holds" and not fact.instead_of and (fact.object.has_page or not fact.object.facts)


def _reduced(said: str) -> str:
    """ "was built by X" as "built by X". Empty for a predicate with no such form."""
    verb, _, rest = said.partition(" ")
    if verb == "has" and (rest.startswith(("a ", "its ")) or " by " in rest) and not rest.startswith("been "):
        return f"with {rest}"
    return rest if verb in ("is", "was") and not rest.startswith(("a ", "an ", "the ", "not ", "in ", "by ")) else ""


def _as_gerund(said: str) -> str:
    """ "works for X" as "working for X". Empty where that can't be formed."""
    verb, _, rest = said.partition(" ")
    is_plain_verb = verb not in ("does", "used", "nowadays") and not rest.startswith("to ")
    return f"{gerund(verb)} {rest}" if is_plain_verb and gerund(verb) else ""


def _in_past(said: str) -> str:
    verb, _, rest = said.partition(" ")
    return f"{past(verb)} {rest}"


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _closed(sentence: str) -> str:
    return _capital(sentence.replace(",,", ",").replace(",;", ";").replace(",.", ".").rstrip(",")) + "."
