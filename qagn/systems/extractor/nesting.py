"""Finds the description inside a question that must be answered first: "the director of X", "X's father"."""

import re
from typing import NamedTuple

from qagn.systems.extractor.names import NAME, Shape
from qagn.systems.extractor.wording import AUXILIARY, PARTICIPLE, PREPOSITION, ROLE, WORD

_HEAD = rf"\b(?:[Tt]he|an?) (?:{WORD} ){{0,2}}{WORD}"  # "the record label"
_RELATIVE = rf"(?:where|that|which|who|whom|whose|{PREPOSITION} (?:which|whom))"
_ADJECTIVE = (
    r"(?:\w+(?:al|ive|est|ing)|\w+-\w+|\d+\w\w|first|second|third|last"
    r"|main|current|former|new|old|most|chief|home|head|lead|alma)"
)
_NOUN = rf"(?!{PARTICIPLE}\b){WORD}"
_STRANDED = rf"(?: {PREPOSITION}\b(?! {NAME}| \d| the | an? ))?"  # the "in" of "is located in"
_PASSIVE = (
    rf"(?: {AUXILIARY}\b)+(?: \w+ly)?(?: {PARTICIPLE}\b| an? {WORD}|(?: the(?: {WORD})?)? {WORD}(?= of\b))?{_STRANDED}"
)
_ACTIVE = (
    rf" (?:took place|takes place|grew up|{WORD})(?: (?:an?|his|her|its|their)(?: {_ADJECTIVE})? {WORD})?{_STRANDED}"
)
_SETTING = rf"(?: (?:in|on|from) (?:the )?(?:{WORD} )?{NAME})?"  # "the actor who plays § in §"
_COMPOUND_END = rf"(?:company|team|label|city|town|country|office|school|club|group|band|firm|{ROLE})"
# What follows a possessive. A verb may come straight after it, unless a preposition or a form of "be" came before.
_OWNED = (
    rf"(?:(?:{WORD} ){{0,2}}{WORD}(?='s)|(?:{_ADJECTIVE} )*{WORD}(?: {_COMPOUND_END}\b| of (?:birth|death|origin))?)"
)
_OWNED_TO_THE_END = rf"(?:{_NOUN} ){{1,2}}{_NOUN}(?=\W*$| {PARTICIPLE}\b)"
_POSSESSIVES = [
    re.compile(rf"(?:\bthe )?{NAME}'s (?P<owned>{_OWNED})"),
    re.compile(rf"(?:\bthe )?{NAME}'s (?P<owned>{_OWNED_TO_THE_END})(?P<needs_verb_before>)"),
    re.compile(rf"\bthe {NAME} (?P<owned>{ROLE})(?=\W*$|'s| {PARTICIPLE}\W*$| {AUXILIARY}\b)"),  # "the § singer"
]


def _clauses(name: str) -> list[re.Pattern[str]]:
    named = rf"(?:the )?(?:{WORD} ){{0,2}}{name}(?:, {NAME})?{_SETTING}"  # "the film §", "§, §"
    patterns = (
        rf"{_HEAD}(?: of {WORD})? of {named}",
        rf"(?:(?<=of )|(?<=is )|(?<=was )|(?<=did )|(?<=does )){ROLE} of {named}",
        rf"{_HEAD} {_RELATIVE} (?:the )?{name}(?:, {NAME})?,?(?:{_PASSIVE}|{_ACTIVE})",
        rf"{_HEAD} {_RELATIVE} the {WORD} (?:of )?{name},?(?:{_PASSIVE}|{_ACTIVE})",
        rf"{_HEAD} {_RELATIVE} (?:(?!{_RELATIVE}\b)\w[\w-]* ){{1,6}}{name}{_SETTING}(?: in \d{{4}})?",
        rf"{_HEAD} (?:the )?{name}(?:{_PASSIVE}| {WORD}(?: its {WORD})? {PREPOSITION}(?=\W*$))(?P<bare>)",
        rf"{_HEAD} (?:{PARTICIPLE} {PREPOSITION}|\w{{3,}}ing(?: {PREPOSITION})?|behind) {named}",
        # Without a name to end it, a clause runs to the end, or to the verb that the question still needs.
        rf"(?<=of |in |by ){_HEAD} (?:{_RELATIVE}|with) [^,?{NAME}]+?(?=(?: {PARTICIPLE})?\W*$)",
    )
    return list(map(re.compile, patterns))


_DESCRIPTIONS = _POSSESSIVES + _clauses(NAME)
_AROUND_POSSESSIVES = _clauses(rf"{NAME}'s (?:{_OWNED_TO_THE_END}|{_OWNED})")[:-1]
# Not things that have pages of their own, so no step on the way.
_NO_THING = re.compile(
    r"(?:the|an?) (?:\w+ )?(?:name|date|year|time|number|type|kind|part|population|age|cause|title|end|start|rest"
    r"|birth|death|size|role|birthday|nationality|majority|use|history|member|basis|result|one|era|origin|citizenship|work|formation|burial)\b",
    re.I,
)
_APPOSITION = re.compile(rf"the (?:city|town|village|state|island|province|kingdom) of {NAME}")
_PROPERTY = r"(?:nationality|age|religion|genre|colou?r|language|profession|occupation|size|height|type|kind)"
_ONLY_ASKS_WHICH = re.compile(rf"(?:What|Which) (?!{_PROPERTY})(?:{WORD} )+(?:is|was|are|were) {NAME}\W*")
_KIN = {
    r"paternal grand(father|mother)": r"\1 of the father",
    r"maternal grand(father|mother)": r"\1 of the mother",
    r"grand(child|son|daughter)": r"\1 of the child",
    r"(father|mother|sibling|brother|sister)-in-law": r"\1 of the spouse",
    r"(?:child|son|daughter)-in-law": "spouse of the child",
}


class Description(NamedTuple):
    start: int
    end: int
    question: Shape  # asks what it describes


def with_kin_spelled_out(shape: Shape) -> Shape:
    """ "X's paternal grandmother" is "the mother of the father of X"."""
    text = shape.text
    for word, steps in _KIN.items():
        text = re.sub(rf"{NAME}'s {word}\b", f"the {steps} of {NAME}", text)
        text = re.sub(rf"\b{word}(?= of )", steps, text)
    return shape._replace(text=text)


def innermost_description(shape: Shape, *, keep_possessive: bool = False) -> Description | None:
    """None where there is none, or where the question asks for nothing but the thing described.

    With `keep_possessive`, "X's batteries" is no step of its own in "the maker of X's batteries".
    """
    patterns = _AROUND_POSSESSIVES if keep_possessive else _DESCRIPTIONS
    found = [match for pattern in patterns for match in _all_matches(pattern, shape.text)]
    found.sort(key=lambda match: (NAME not in match[0], -_head_of(match), -len(match[0])))
    for match in found:
        start, end = match.start(), _end_of(match)
        owned = match.groupdict().get("owned")
        phrase = f"the {owned} of {NAME}" if owned else shape.text[start].lower() + shape.text[start + 1 : end]
        phrase = phrase if re.match(r"(?:the|an?) ", phrase) else f"the {phrase}"
        is_thing = not _NO_THING.match(phrase) and (owned or not _APPOSITION.match(phrase))
        if not (is_thing and _leaves_a_question(match, end) and _asks_more(shape.replaced(start, end, ""))):
            continue
        names = shape.names[shape.text.count(NAME, 0, start) : shape.text.count(NAME, 0, end)]
        asks = "Who" if re.match(rf"the (?:{ROLE} of|(?:\w+ )+who|(?:\w+ )?{ROLE} that)\b", phrase) else "What"
        return Description(start, end, Shape(f"{asks} is {phrase}?", names))
    return None


def _all_matches(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """Overlapping ones too, since the inner of two descriptions starts inside the outer."""
    matches, start = [], 0
    while match := pattern.search(text, start):
        matches.append(match)
        start = match.start() + 1
    return matches


def _end_of(match: re.Match[str]) -> int:
    """A clause with "where" needs no last preposition, which is then the question's own.

    A last word belongs to the name before it, as in "the § manifesto", if the question needs no other verb.
    """
    if stranded := re.search(rf" (?:where|{PREPOSITION} which) .*( {PREPOSITION})$", match[0]):
        return match.end() - len(stranded[1])
    has_its_verb = re.match(r"Wh(?:o|at) (?:is|was|are|were) the .* of $", match.string[: match.start()])
    noun = re.compile(rf"(?<={NAME}) (?!{PARTICIPLE}\b){WORD}(?=\W*$)").match(match.string, match.end())
    return noun.end() if noun and has_its_verb else match.end()


def _head_of(match: re.Match[str]) -> int:
    """Where its noun phrase ends, so that "the lead singer of §" ties with "singer of §", and wins by its length."""
    head = re.match(rf"(?:(?:[Tt]he|an?) )?(?:{WORD} ?)*", match[0])
    return match.start() + (head.end() if head else 0)


def _leaves_a_question(match: re.Match[str], end: int) -> bool:
    """Whether what is left still has its question word and its verb."""
    before, after = match.string[: match.start()], match.string[end:]
    if "bare" in match.groupdict() and not re.search(rf"\b{AUXILIARY}\b", before, re.I):
        return False
    if "needs_verb_before" in match.groupdict() and not re.search(r"\b(?:is|are|was|were)\b", before, re.I):
        return False
    return re.search(rf"\b(?:wh\w+|how)\b|^{AUXILIARY}\b", before + after, re.I) is not None


def _asks_more(rest: Shape) -> bool:
    if _ONLY_ASKS_WHICH.fullmatch(rest.text) or re.search(rf", wh(?:at|o) (?:is|was|are|were) {NAME}\W*$", rest.text):
        return False
    words = [word for word in rest.content_words() if word not in ("name", "called") and not word.isdigit()]
    return bool(words or re.search(rf"{NAME} (?:from|in|on)\W*$", rest.text))
