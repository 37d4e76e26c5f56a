"""Finds the titles that a text mentions: the stand-in for a hyperlink."""

import re
from collections import defaultdict

from qagn import _core

_QUALIFIED = re.compile(r"(.+?)(?: \((.+)\)|, (.+))")
_WORD = re.compile(r"\w+")
_NAME_BEFORE = re.compile(r"(?<![.!?] )\b[A-Z]\w+ $")
_SENTENCE_END = re.compile(r"(?:[a-z0-9)]{2}|[\s\"])[.!?]\s+(?=[A-Z\"])")
_TOO_COMMON = frozenset(
    _WORD.findall(
        "the this that with from and was were are has had have for its his her she they not also one two first who "
        "which after during known born located based named called used former part name number time year new"
    )
)


def plain_title(title: str) -> tuple[str, str]:
    """ "Salt (2010 film)" is written "Salt", and "2010 film" tells it from its namesakes."""
    parts = _QUALIFIED.fullmatch(title)
    return (parts[1], parts[2] or parts[3]) if parts else (title, "")


def sentence_starts(text: str) -> list[int]:
    return [0, *(found.end() for found in _SENTENCE_END.finditer(text))]


class TitleFinder:
    def __init__(self, titles: list[str]) -> None:
        plain = [plain_title(title) for title in titles]
        self._finder = _core.NameFinder([name for name, _ in plain])
        self._namesakes: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for document, (name, qualifier) in enumerate(plain):
            if len(name) > 2 and name.lower() not in _TOO_COMMON and not name.isdigit():
                self._namesakes[self._finder.first_alike(document)].append((document, qualifier.lower()))
        self._ends_in_capital = [name.rpartition(" ")[2][:1].isupper() and " " in name for name, _ in plain]

    def links(self, source: int, text: str) -> dict[int, int]:
        """Each document that the text mentions, and where it first does, in text order."""
        mentions: list[tuple[int, int, int]] = []
        for mention in self._finder.find(text):
            if mention[0] in self._namesakes and (not mentions or mention[2] > mentions[-1][2]):
                while mentions and mentions[-1][1] >= mention[1]:  # the longest wins
                    mentions.pop()
                mentions.append(mention)

        # As in an encyclopedia, a common noun is a link only where the text defines its topic.
        second = _SENTENCE_END.search(text, 100)
        definition_end = second.end() if second else len(text)
        links: dict[int, int] = {}
        words: set[str] = set()
        for name, start, end in mentions:
            if text[start].islower():
                if self._ends_in_capital[name] or (start > definition_end and " " not in text[start:end]):
                    continue
            elif _inside_longer_name(text, start, end):
                continue
            namesakes = self._namesakes[name]
            if len(namesakes) > 1 or namesakes[0][1]:
                words = words or set(_WORD.findall(text.lower()))
            target = _choose(namesakes, words, text[start:end])
            if target is not None and target != source:
                links.setdefault(target, start)
        return links


def _inside_longer_name(text: str, start: int, end: int) -> bool:
    if text[end + 1 : end + 2].isupper() and text[end] == " ":
        return True
    after_word = start > 1 and text[start - 2].isalpha() and not text.endswith(("The ", "In "), 0, start)
    return after_word and _NAME_BEFORE.search(text, max(0, start - 20), start) is not None


def _choose(namesakes: list[tuple[int, str]], words: set[str], mention: str) -> int | None:
    """The namesake whose qualifier the text holds, or else the one with none, or else the only one."""
    unqualified = None
    for document, qualifier in namesakes:
        if not qualifier:
            unqualified = document if unqualified is None else unqualified
        elif not mention[0].islower() and words.issuperset(_WORD.findall(qualifier)):
            return document
    if unqualified is None and len(namesakes) == 1 and " " in mention and not mention[0].islower():
        return namesakes[0][0]
    return unqualified
