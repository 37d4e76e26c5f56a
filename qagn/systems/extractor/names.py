"""The names in a question, and the question's shape without them."""

import functools
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from qagn import _core
from qagn.systems.extractor.countries import is_nationality
from qagn.systems.extractor.wording import FUNCTION_WORDS, WORD, folded, is_polar

NAME = "§"  # stands for a name in a question's shape
_QUALIFIER = re.compile(r"\s*\([^()]*\)$")
_TOKEN = re.compile(
    r"\"[^\"]+\"|“[^”]+”|\([^()]*\)|(?:[^\W\d_]\.){2,}|\w+(?:(?:[-&./]|['\u2019](?!s\b))\w+)*[+#]*|['\u2019]s\b|\S"
)
_JOINERS = re.compile("of|the|de|del|della|der|den|di|da|du|la|le|van|von|y|al|bin|ibn|&")
_SHORT_FORM = re.compile(r"[A-Z]|St|Mr|Mrs|Ms|Dr|Jr|Sr|Mt|No|Inc|Ltd|Co")
# With "the" before and "of" after, these describe someone, though they have a capital.
_OFFICE = re.compile(r"(?<=\b[Tt]he )(?:C[A-Z]O|VP|President|Mayor|Governor|Director|Head|Chair\w*|King|Queen)(?= of )")


def unqualified(name: str) -> str:
    """ "Salt (2010 film)" is written "Salt"."""
    return _QUALIFIER.sub("", name).strip('"“”') or name


@functools.lru_cache(4096)
def key_of(name: str) -> str:
    return folded(unqualified(name)).removeprefix("the ")


def overlap(first: str, second: str) -> bool:
    """Whether one is the other, or a part of it in whole words."""
    shorter, longer = sorted((key_of(first), key_of(second)), key=len)
    return f" {shorter} " in f" {longer} "


class Shape(NamedTuple):
    """ "When was the director of § born?", with ["Salt"]."""

    text: str
    names: tuple[str, ...]

    def spelled(self, start: int = 0, end: int | None = None) -> str:
        """That part of the text, with its names put back."""
        names = iter(self.names[self.text.count(NAME, 0, start) :])
        return re.sub(NAME, lambda _: next(names), self.text[start:end])

    def name_at(self, place: int) -> str:
        return self.names[self.text.count(NAME, 0, place)]

    def replaced(self, start: int, end: int, name: str) -> "Shape":
        before, through = self.text.count(NAME, 0, start), self.text.count(NAME, 0, end)
        return Shape(self.text[:start] + NAME + self.text[end:], (*self.names[:before], name, *self.names[through:]))

    def content_words(self) -> list[str]:
        return [word for word in folded(self.text).split() if word not in FUNCTION_WORDS]


def shape_of(question: str, titles: Iterable[str], texts: Sequence[str]) -> Shape:
    """Capitals mark a name. The passages' titles mark the rest of it, and the passages a name typed without any."""
    question = " ".join(question.replace(NAME, " section ").split())
    if question.isupper():
        question = question.lower()
    titles = [form for title in titles if title for form in (title, unqualified(title))]
    if not _capitalised(question):
        question = _recased(question, titles, texts)
    spans = [span for start, end in _capitalised(question) if (span := _without_adjective(question, start, end))]
    for _, start, end in _core.NameFinder(titles).find(question) if titles else ():
        touches_capitals = any(start < last and first < end for first, last in spans)
        if question[start].isdigit() or (touches_capitals and not question[start].islower()):
            qualifier = re.match(r" ?\([^()]*\)|\)" if "(" in question[start:end] else r" ?\([^()]*\)", question[end:])
            spans.append((start, end + (qualifier.end() if qualifier else 0)))
    text, names, done = "", [], 0
    for start, end in _with_shared_noun(question, _merged(spans)):
        text, done = f"{text}{question[done:start]}{NAME}", end
        names.append(question[start:end])
    text = re.sub(rf"{NAME} ?['\u2019]s\b", f"{NAME}'s", text + question[done:])
    return Shape(text[:1].upper() + text[1:], tuple(names))


def _capitalised(question: str) -> list[tuple[int, int]]:
    offices = {office.start() for office in _OFFICE.finditer(question)}
    spans: list[tuple[int, int]] = []
    is_open, starts_sentence, previous = False, True, ""
    for token in _TOKEN.finditer(question):
        word = token[0]
        is_name = (len(word) > 2 and word[0] in '"“') or (word[0].isalnum() and word != word.lower())
        if token.start() in offices or (word == "I" and not is_open):
            is_name = False
        if starts_sentence and (word.lower() in FUNCTION_WORDS or word in ("Name", "Tell", "Give", "List")):
            is_name = False
        is_short_form = word == "." and _SHORT_FORM.fullmatch(previous) is not None
        adjoins = is_open and question[spans[-1][1] : token.start()] in ("", " ")
        if is_open and (is_name or (adjoins and (word.isdigit() or is_short_form or word[0] == "(" != word))):
            spans[-1] = (spans[-1][0], token.end())
        elif is_name:
            spans.append(token.span())
            is_open = True
        elif not _JOINERS.fullmatch(word) or (word == "the" and previous != "of"):
            is_open = False
        starts_sentence, previous = word in ".?!" and not is_short_form, word
    return spans


def _without_adjective(question: str, start: int, end: int) -> tuple[int, int] | None:
    """In "Is Ana Ruiz American?" and "an American poet", the last capital is no part of a name."""
    before, _, last = question[start:end].rpartition(" ")
    describes = re.match(rf" {WORD}", question[end:]) or (before and is_polar(question))
    if not (describes and is_nationality(last)):
        return start, end
    return (start, start + len(before)) if before else None


def _recased(question: str, titles: Sequence[str], texts: Sequence[str]) -> str:
    """With the passages' names as they write them. A single word that they also write in lower case is no name."""
    names = [*titles, *(name for text in texts for name in _core.names(text))]
    lower = {word for text in texts for word in re.findall(r"\w+", text) if word.islower()} | FUNCTION_WORDS
    names = [
        n for n in names if " " in n or not (n.lower() in lower or (n not in titles and n.endswith(("ed", "ilt"))))
    ]
    for number, start, end in _core.NameFinder(names).find(question) if names else ():
        if len(names[number]) == end - start:
            question = question[:start] + names[number] + question[end:]
    return question


def _with_shared_noun(question: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """In "the Kiko crate or the Bolo crate", the noun belongs to each name."""
    for number, ((start, end), (next_start, next_end)) in enumerate(itertools.pairwise(list(spans))):
        between = re.fullmatch(rf"( {WORD}),? (?:or|and|than) the ", question[end:next_start])
        if between and re.match(rf"{between[1]}\b", question[next_end:]):
            spans[number : number + 2] = (start, end + len(between[1])), (next_start, next_end + len(between[1]))
    return spans


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
