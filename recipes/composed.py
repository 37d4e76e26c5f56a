"""Composes questions of two to four hops from one-hop ones, as MuSiQue was made (Trivedi et al. 2022).

"Where was Ann Lee born?" (Velmor) and "When did Velmor flood?" give "When did the place where Ann Lee was born flood?".
The result is often poor English, which matters little to a model that reads a question as a set of words.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from qagn import _core
from qagn.corpus.documents import Passage
from qagn.corpus.facts import Fact
from qagn.corpus.index import Corpus
from qagn.corpus.indexing import plain_title
from qagn.corpus.titles import Pages

_MOST_PER_RELATION, _MOST_PER_BRIDGE, _MOST_WORDS_OF_A_LATER_STEP = 1200, 25, 14
_INCIDENTAL_TRIES = 25_000
_ASKING = re.compile(
    r"^(?:(?:in|at|on|to|from) )?(what|which|who|whom|where)\b(?: (?:is|was|are|were))?(?: the)?", re.I
)
_KINDS = {"who": "person who", "whom": "person", "where": "place where"}
_WORDINGS = {
    "country": "country of {}|country where {} is located|country {} is in|country containing {}",
    "country_of_citizenship": "country of citizenship of {}|country {} is from|nationality of {}",
    "country_of_origin": "country where {} originated|country {} comes from",
    "located_in_the_administrative_territorial_entity": "state where {} is located|county {} is in|"
    "region containing {}|district where {} is found|province of {}|city where {} is",
    "place_of_birth": "birthplace of {}|city where {} was born|place of birth of {}|birth city of {}",
    "place_of_death": "city where {} died|place of death of {}",
    "educated_at": "university that {} attended|alma mater of {}|school where {} was educated",
    "headquarters_location": "city where {} is headquartered|headquarters location of {}|city {} is based in",
    "member_of_sports_team": "team that {} played for|sports team of {}",
    "member_of": "group that {} is a member of|organization {} belongs to",
    "member_of_political_party": "political party of {}|party that {} belongs to",
    "cast_member": "actor in {}|star of {}|cast member of {}",
    "shares_border_with": "place that shares a border with {}|city next to {}|county bordering {}",
    "record_label": "record label of {}|label that {} is signed to",
    "owned_by": "owner of {}|company that owns {}",
    "part_of": "group that {} is part of|larger whole that includes {}",
    "performer": "performer of {}|singer of {}|band that recorded {}",
    "director": "director of {}|person who directed {}",
    "author": "author of {}|person who wrote {}",
    "founded_by": "founder of {}|person who founded {}",
    "spouse": "spouse of {}|person married to {}",
    "employer": "employer of {}|company that {} works for",
    "named_after": "person {} is named after|namesake of {}",
    "location_of_formation": "city where {} was formed|place where {} was founded",
    "original_network": "network that aired {}|original broadcaster of {}",
    "production_company": "company that produced {}|production company of {}",
    "award_received": "award that {} received|prize won by {}",
    "capital_of": "state whose capital is {}|region that has {} as its capital",
    "located_next_to_body_of_water": "body of water by {}|river next to {}",
    "narrative_location": "place where {} is set|setting of {}",
}


class Step(NamedTuple):
    question: str
    phrase: str | None  # stands for the answer inside another question
    answer: str
    passage: Passage


class Composed(NamedTuple):
    question: str
    passages: list[Passage]


def question_step(question: str, answer: str, passage: Passage) -> Step:
    phrase, found = _ASKING.subn(lambda asking: f"the {_KINDS.get(asking[1].lower(), '')}".strip(), question)
    return Step(question, phrase.rstrip(" ?") if found else None, answer, passage)


def relation_step(fact: Fact, passage: Passage, generator: random.Random) -> Step:
    usual = fact.relation.replace("_", " ").removesuffix(" of") + " of {}"
    wording = generator.choice(_WORDINGS.get(fact.relation, usual).split("|"))
    phrase = "the " + wording.replace("{}", plain_title(fact.subject)[0])
    return Step(f"What is {phrase}?", phrase, fact.object, passage)


def stated_facts(facts: list[Fact], pages: Pages, generator: random.Random) -> Iterator[tuple[Fact, Passage]]:
    """Those whose object is a name in the first passage of their subject."""
    taken: Counter[str] = Counter()
    for fact in generator.sample(facts, len(facts)):
        if taken[fact.relation] < _MOST_PER_RELATION and fact.object[0].isupper() and fact.object not in fact.subject:
            number = pages.find(fact.subject)
            if number is not None and fact.object in (passage := pages.corpus.passage(number)).text:
                taken[fact.relation] += 1
                yield fact, passage


def incidental_facts(facts: list[Fact], corpus: Corpus, generator: random.Random) -> Iterator[tuple[Fact, Passage]]:
    """Facts with a passage about something else that names both ends. Many of MuSiQue's steps have no better."""
    taken: Counter[str] = Counter()
    for fact in generator.sample(facts, min(len(facts), _INCIDENTAL_TRIES)):
        subject = plain_title(fact.subject)[0]
        if taken[fact.relation] < _MOST_PER_RELATION / 4 and fact.object[0].isupper() and fact.object not in subject:
            for passage in map(corpus.passage, corpus.mentioning(subject, 8)):
                if passage.title != fact.subject and subject in passage.text and fact.object in passage.text:
                    taken[fact.relation] += 1
                    yield fact, passage
                    break


class Composer:
    def __init__(self, kinds_of_step: Iterable[list[Step]], generator: random.Random) -> None:
        """Each kind is drawn as often as any other, where there is a choice."""
        self._generator, self._kinds = generator, list(kinds_of_step)
        self._answering: dict[str, dict[int, list[Step]]] = defaultdict(lambda: defaultdict(list))
        for kind, steps in enumerate(self._kinds):
            for step in steps:
                if step.phrase and step.answer[0].isupper():
                    self._answering[step.answer][kind].append(step)
        self._names = list(self._answering)
        self._finder = _core.NameFinder(self._names)
        self._used: Counter[str] = Counter()

    def compose(self, hops: int) -> Composed:
        while True:
            last = self._generator.choice(self._generator.choice(self._kinds))
            if len(last.question.split()) <= _MOST_WORDS_OF_A_LATER_STEP and (made := self._grow(last, hops)):
                return made

    def _grow(self, last: Step, hops: int) -> Composed | None:
        question, steps, bridges = last.question, [last], []
        while len(steps) < hops:
            names = [name for name in self._names_in(question) if self._used[name] < _MOST_PER_BRIDGE]
            if not names:
                return None
            name = self._generator.choice(names)
            step = self._generator.choice(self._generator.choice(list(self._answering[name].values())))
            if any(step.passage.text == other.passage.text or other.answer in step.question for other in steps):
                return None
            question = re.sub(rf"(?:the )?{re.escape(name)}", str(step.phrase).replace("\\", ""), question, count=1)
            steps.append(step)
            bridges.append(name)
        if any(name in question for name in bridges):
            return None
        self._used.update(bridges)
        return Composed(question, [step.passage for step in steps])

    def _names_in(self, question: str) -> list[str]:
        """The answers that it has as whole names."""
        return [
            self._names[name]
            for name, start, end in self._finder.find(question)
            if start and question[start:end] == self._names[name]
            if not re.match(r" [A-Z]", question[end:]) and not re.search(r" [A-Z]\w* $", question[:start])
        ]
