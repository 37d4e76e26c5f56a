"""Recognises a question about two things, and says what to ask of each."""

import re
from collections.abc import Callable
from typing import NamedTuple

from qagn.systems.extractor.names import NAME, Shape
from qagn.systems.extractor.values import Value, amount_of, date_of
from qagn.systems.extractor.wording import AUXILIARY, PARTICIPLE, PREPOSITION, ROLE, WORD

_KIND = rf"(?:the )?(?:{WORD} ){{0,3}}?(?:of (?:the )?(?:{WORD} )?)?"  # before the second name: "the director of film"
_EITHER = re.compile(rf"({NAME})(?:'s {WORD})?(?: {WORD})??,? or (?:{PREPOSITION} )?{_KIND}({NAME})")
_BOTH = re.compile(rf"({NAME})(?:'s {WORD})?,? and {_KIND}({NAME})(?:'s {WORD})?")
_THAN = re.compile(rf"({NAME})[^{NAME}]* (?:than|before|after|same {WORD}(?: {WORD})? as) {_KIND}({NAME})")
_VALUE = rf"(?:(?:an?|the) )?(?:{NAME}|{WORD}(?: {WORD})?)"
_VALUES = re.compile(
    rf"((?i:{AUXILIARY}) (?:the )?{NAME} (?:(?:{WORD} )?{PREPOSITION} )?)({_VALUE}),?"
    rf" or (?:{PREPOSITION} )?({_VALUE})\W*"
)
_ROLES = [
    re.compile(rf"\b({ROLE})s? of (?:both )?(?:the )?(?:{WORD} )?{NAME}"),
    re.compile(rf"\b(?:has|have|had|[Ww]hose|with) (?:the |an? )?(?:older |younger )?({ROLE})s?\b(?! {NAME})"),
    re.compile(rf"(?:{NAME}|\w)'s ({ROLE})\b"),
]
_EARLIER = re.compile(r"\b(?:first|earlier|earliest|older|oldest|elder|before|sooner)\b")
_LATER = re.compile(r"\b(?:later|last|latest|recent(?:ly)?|younger|youngest|newer|newest|after|second)\b")
_COMPARATIVE = re.compile(r"\b(?:more|most|less|fewer|first|f[au]rther|closer|\w{2,}est|(?:is|was) \w+er)\b")
_EVENT = re.compile(rf"\b(?:{PARTICIPLE}|c[ao]me out|die|open|start|begin|began|close|end|happen|occur|join|retire)\b")
_MORE = r"more|most|larger|largest|bigger|biggest|greater|greatest|higher|highest|longer|longest"
_LESS = r"fewer|fewest|less|least|smaller|smallest|lower|lowest|shorter|shortest"
# A comparative, with the question that measures it and whether it wants the greater value.
_ADJECTIVES = {
    r"(?:more|most) expensive|costs? (?:more|most)|dearer": ("How much did § cost?", 1),
    r"cheape(?:r|st)|(?:less|least) expensive|costs? (?:less|least)": ("How much did § cost?", -1),
    r"(?:more|most) populous": ("What is the population of §?", 1),
    r"talle(?:r|st)": ("How tall is §?", 1),
    r"highe(?:r|st)": ("How high is §?", 1),
    r"lowe(?:r|st)": ("How high is §?", -1),
    r"longe(?:r|st)": ("How long is §?", 1),
    r"shorte(?:r|st)": ("How long or tall is §?", -1),
    r"deepe(?:r|st)": ("How deep is §?", 1),
    r"wide(?:r|st)": ("How wide is §?", 1),
    r"faste(?:r|st)": ("How fast is §?", 1),
    r"slowe(?:r|st)": ("How fast is §?", -1),
    r"heavie(?:r|st)|weighs (?:more|most)": ("How much does § weigh?", 1),
    r"lighte(?:r|st)|weighs (?:less|least)": ("How much does § weigh?", -1),
    r"(?:large|bigge)(?:r|st)": ("How large is §?", 1),
    r"smalle(?:r|st)": ("How large is §?", -1),
}
BORN, DIED = f"When was {NAME} born?", f"When did {NAME} die?"


class Pair(NamedTuple):
    names: tuple[str, str]
    role: str | None  # where the question is about each one's director, say, and not about itself
    start: int
    end: int


class Measure(NamedTuple):
    question: str  # with NAME for the thing measured
    parse: Callable[[str], Value | None]
    sign: int  # 1 where the question wants the greater
    since: str | None = None  # asks for a value to subtract


def alternatives(shape: Shape) -> Pair | None:
    """ "X or Y", or "which of X and Y" with a comparative."""
    asks_which = re.search(r"\b[Ww]h(?:o|ich)\b", shape.text) and re.search(
        rf"\b(?:[Oo]f|[Bb]etween) {_KIND}{NAME},? and", shape.text
    )
    return _pair(shape, _EITHER) or (_pair(shape, _BOTH) if asks_which and measures(shape) else None)


def offered_values(shape: Shape) -> dict[str, Shape]:
    """For "Is X in Lisbon or Porto?", each value with the polar question that tests it."""
    found = _VALUES.fullmatch(shape.text)
    if not found:
        return {}
    before = shape.names[: shape.text.count(NAME, 0, found.end(1))]
    offered = {}
    for side in (2, 3):
        value = shape.spelled(*found.span(side))
        offered[re.sub("^(?:an?|the) ", "", value)] = Shape(
            f"{found[1]}{found[side]}?", (*before, value)[: len(before) + (NAME in found[side])]
        )
    return offered


def conjoined(shape: Shape) -> Pair | None:
    """ "X and Y"."""
    return _pair(shape, _BOTH)


def contrasted(shape: Shape) -> Pair | None:
    """ "X ... than Y", "X ... the same city as Y"."""
    return _pair(shape, _THAN)


def _pair(shape: Shape, pattern: re.Pattern[str]) -> Pair | None:
    found = list(pattern.finditer(shape.text))
    if not found:
        return None
    pair = found[-1]
    role = next((match[1] for pattern in _ROLES if (match := pattern.search(shape.text))), None)
    return Pair((shape.name_at(pair.start(1)), shape.name_at(pair.start(2))), role, *pair.span())


def measures(shape: Shape) -> list[Measure]:
    """The ways to measure what the question compares, to be tried in turn."""
    text = shape.text
    if lived := re.search(r"\blived? (?:the |a )?(long|short)e", text):
        return [Measure(DIED, date_of, 1 if lived[1] == "long" else -1, BORN)]
    if amount := re.search(
        rf"\b(?:({_MORE})|{_LESS}) (?:number of )?"
        rf"(?!recent|expens|popul[ao][ru]|{PARTICIPLE}\b)({WORD}(?: {WORD})?)",
        text,
    ):
        is_count = amount[2].endswith(("s", "people", "staff", "children"))
        question = f"How many {amount[2]} does {NAME} have?" if is_count else f"What is the {amount[2]} of {NAME}?"
        counted = [Measure(question, amount_of, 1 if amount[1] else -1)]
    else:
        counted = []
    sized = [
        Measure(ask, amount_of, sign)
        for word, (ask, sign) in _ADJECTIVES.items()
        if re.search(rf"\b(?:{word})\b", text)
    ]
    if counted or sized:
        return counted + sized[:1]
    sign = -1 if _EARLIER.search(text) else 1 if _LATER.search(text) else 0
    if not sign:
        return []
    if event := _EVENT.search(text):
        return [Measure(_when(event[0]), date_of, sign)]
    dated = [Measure(BORN, date_of, sign), Measure(f"When was {NAME} founded?", date_of, sign)]
    if not (re.search(r"\b[Ww]ho", text) or any(pattern.search(text) for pattern in _ROLES)):
        dated.reverse()
    return [*dated, Measure(f"How old is {NAME}?", amount_of, -sign)]


def _when(verb: str) -> str:
    if verb in ("die", "died"):
        return DIED
    if verb.endswith(" out"):
        return f"When was {NAME} released?"
    return f"When was {NAME} {verb}?" if re.fullmatch(PARTICIPLE, verb) else f"When did {NAME} {verb}?"


def shared_property(shape: Shape) -> str | None:
    """For "Were X and Y born in the same city?", the question "In which city was § born?"."""
    same = re.search(
        rf"(?:\b({PARTICIPLE}) (in|by|at|on) )?(?:the )?\b(?:same|different) ({WORD}(?: {WORD})?(?: of {WORD})?)",
        shape.text,
    )
    if not same:
        return None
    verb, preposition, noun = same.groups()
    noun = re.sub(r"ies$", "y", noun)
    if verb and verb not in ("located", "situated", "based", "found"):
        return f"{preposition.capitalize()} which {noun} was {NAME} {verb}?"
    return f"What is the {noun} of {NAME}?"


def said_of_each(shape: Shape, pair: Pair) -> list[Shape]:
    """For "Are X and Y both poets?", the questions "Is X a poet?" and "Is Y a poet?"."""
    opening = re.match(rf"({AUXILIARY})\b", shape.text, re.I)
    predicate = re.sub(r"\b(?:both|each|all|considered|types? of|kinds? of) ", "", shape.text[pair.end :].lstrip(", "))
    if not opening or not re.search(rf"\w|{NAME}", predicate):
        return []
    verb = {"are": "Is", "were": "Was", "do": "Does", "have": "Has"}.get(opening[1].lower(), opening[1])
    plural = re.match(rf"((?:(?:{WORD}|{NAME}) )*?)(\w+[^su\W])s\b(?! {WORD})", predicate)
    if plural and verb in ("Is", "Was") and plural[2] != "specie":
        noun = re.sub(r"ie$", "y", plural[2]) if plural[2] != "movie" else plural[2]
        predicate = f"a {plural[1]}{noun}{predicate[plural.end() :]}"
    rest = shape.names[shape.text.count(NAME, 0, pair.end) :]
    return [Shape(f"{verb} {NAME} {predicate}", (name, *rest)) for name in pair.names]


def asked_of_each(shape: Shape, pair: Pair) -> list[Shape]:
    """For "Which is a card game, X or Y?", the questions "Is X a card game?" and "Is Y a card game?"."""
    if _COMPARATIVE.search(shape.text) or pair.role:
        return []
    before = re.fullmatch(
        rf"Wh(?:o|ich|at)(?: [\w-]+){{0,4}}? ({AUXILIARY}) (.+?)[,:]? (?:the )?", shape.text[: pair.start]
    )
    if before and not shape.text[pair.end :].strip("? ."):
        verb, predicate, rest = before[1], before[2], shape.names[: shape.text.count(NAME, 0, pair.start)]
    elif after := re.fullmatch(rf",? ({AUXILIARY}) (.+?)\W*?\??", shape.text[pair.end :]):
        verb, predicate, rest = after[1], after[2], shape.names[shape.text.count(NAME, 0, pair.end) :]
    else:
        return []
    rest = rest[len(rest) - predicate.count(NAME) :]
    return [Shape(f"{verb.capitalize()} {NAME} {predicate}?", (name, *rest)) for name in pair.names]
