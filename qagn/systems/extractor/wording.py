"""The little English grammar that planning needs, and relation queries as English questions."""

import re
import unicodedata
from collections.abc import Iterable

_AUXILIARIES = "is are was were be been do does did has have had can could will would should must may"
_PREPOSITIONS = (
    "of by in at on to for from with after before as into during near between through over under about since until"
)
_OTHER_FUNCTION_WORDS = (
    "a an the this that these those what which who whom whose where when why how and or but not both either also "
    "it its he his him she her they their them there i me my we our you your s if than then so please"
)
FUNCTION_WORDS = frozenset(f"{_AUXILIARIES} {_PREPOSITIONS} {_OTHER_FUNCTION_WORDS}".split())

AUXILIARY = f"(?:{_AUXILIARIES.replace(' ', '|')})"
PREPOSITION = f"(?:{_PREPOSITIONS.replace(' ', '|')})"
WORD = rf"(?!(?:{'|'.join(sorted(FUNCTION_WORDS))})\b)\w[\w-]*\b"  # a content word
PARTICIPLE = (
    r"(?:\w{2,}[^e\W]ed|died|built|born|made|sold|written|begun|held|found|known|set|shot|taken|run|won|led|fought"
    r"|given|drawn|sung|spoken|bought|kept|taught)"
)
# A noun that stands for someone, so that "the director of X" is a step on the way and "the date of X" is not.
ROLE = (
    r"(?!continent|number|order|year|water|colou?r|gender|cent[er]{2}|quarter|matter|other|older|younger|earlier|later"
    r"|wider|larger|bigger|higher|longer|greater|better|lower|smaller)"
    r"(?:\w{2,}(?:er|or|ist|ant|ent|ian|man)|spouse|wife|husband|child|son|sibling|uncle|aunt|head|chief|boss|lead"
    r"|actress|coach|architect|captain|king|queen|star|host|C[A-Z]O)"
)
# Words by which a text states what a question asks in others.
_SAME_MATTER = """
spouse wife husband married marriage; child children son daughter; father son daughter; mother son daughter;
sibling brother sister; birth birthplace born native; death die died; headquarters headquartered based;
owner owns owned subsidiary acquired; founder founded established; study studied educated graduated attended alma
"""
_SYNONYMS = {word: words.split() for words in _SAME_MATTER.split(";")[::-1] for word in words.split()}


def folded(text: str) -> str:
    """Its words alone, without case or accents."""
    if not text.isascii():
        text = re.sub(r"[^\x00-\x7f]", _unless_combining, unicodedata.normalize("NFKD", text))
    return " ".join(re.findall(r"[^\W_]+[+#]*", text.casefold()))


def _unless_combining(character: re.Match[str]) -> str:
    return "" if unicodedata.combining(character[0]) else character[0]


def synonyms_of(words: Iterable[str]) -> list[str]:
    """Themselves included, in lower case."""
    return [other for word in map(str.lower, words) for other in _SYNONYMS.get(word, [word])]


def relation_question(relation: str, subject: str) -> str:
    """ "What is the place of birth of X?", "What is X owned by?", "When was X built?"."""
    phrase = " ".join(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", relation).replace("_", " ").lower().split())
    if re.fullmatch(PARTICIPLE, phrase):
        return f"When was {subject} {phrase}?"
    if re.search(rf"\b{PREPOSITION}$", phrase):
        return f"What is {subject} {phrase}?"
    return f"What is the {phrase} of {subject}?"


def is_polar(question: str) -> bool:
    """Whether it takes yes or no."""
    if re.search(r"\byes or no\b", question, re.I):
        return True
    asks_more = re.search(r"\bor\b|\bwh(?:at|ich) \w+\W*$|\bwh(?:at|om?|ere|en)\W*$", question, re.I)
    return bool(re.match(rf"[\s\"'(]*{AUXILIARY}\b", question, re.I)) and not asks_more
