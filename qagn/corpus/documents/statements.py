"""A label and its value as a plain sentence, which a small reader can answer from."""

import re
from collections.abc import Sequence

from qagn.corpus.documents.blocks import Text, links_of

# Words that name a property and not a thing. They only settle layouts that could be read either way.
_LABELS = """
    address age approver assignee author budget capacity category city client code color colour contact cost country
    currency customer date deadline department dependency description director duration email extension floor founder
    head headquarters height host id industry input language lead leader length license licence location maintainer
    manager manufacturer material member model name nationality number occupation office operator output owner parent
    phone population port position power price priority product project purpose quantity range region revenue reviewer
    role size speed sponsor staff start state status supplier team telephone title type url vendor version website
    weight width year
"""
_LABEL_WORDS = frozenset(_LABELS.split())
_ENDS_OF_NAMES = ("team", "office", "project", "city", "port", "department", "state", "states", "power")
_REMARKS = frozenset(("note", "warning", "tip", "important", "caution", "example", "see", "see also", "todo", "q", "a"))
_NO_VALUE = frozenset(("", "-", "--", "---", "\u2013", "\u2014", "?", "~", "n/a", "null", "tbd", "tbc", "unknown"))
_PARTICIPLE = re.compile(r"(last |first )?(\w{2,}[^e\W]ed|built|rebuilt|born|sold|bought|made|held|run|led|written)")
_PREPOSITIONS = frozenset(("by", "to", "in", "on", "at", "of", "from", "for", "with", "since", "until"))
_YEAR = re.compile(r"(?<![\w.])[12]\d{3}(?!\w)")
_DATE = re.compile(
    r"([\d\s,./:+TZ-]|(?<=\d)(st|nd|rd|th)|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\b"
    r"|\b([ap]m|q[1-4]|spring|summer|autumn|winter|early|late)\b)+",
    re.IGNORECASE,
)
_DAY = re.compile(r"\d{4}-\d\d-\d\d|\d[./]\d\d?[./]\d|\b\d\d?(st|nd|rd|th)?,? ")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")


def is_label(words: str) -> bool:
    parts = words.lower().strip(": ").split()
    if not 0 < len(parts) <= 3:
        return False
    if len(parts) > 1 and words.istitle() and parts[-1] in _ENDS_OF_NAMES:
        return False  # "Platform Team" is a thing
    singular = re.sub("ies$", "y", parts[-1]).removesuffix("s")
    is_verb = _PARTICIPLE.fullmatch(" ".join(parts)) or (len(parts) == 2 and parts[-1] in _PREPOSITIONS)
    return bool(is_verb or {parts[-1], singular} & _LABEL_WORDS)


def is_remark(words: str) -> bool:
    """True of a word such as "Note", which only draws the eye to what follows."""
    return words.lower().strip(": ") in _REMARKS


def has_value(value: Text) -> bool:
    return value.words.lower() not in _NO_VALUE


def listed(values: Sequence[Text]) -> Text:
    """As "A, B and C"."""
    words = [value.words.rstrip(",;") for value in values]
    if any(", " in word or " and " in word for word in words):
        return Text("; ".join(words), links_of(values))
    return Text(" and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])), links_of(values))


def ended(words: str) -> str:
    """With a full stop, unless it has an ending already."""
    last = words.rstrip("\"')\u201d\u2019")[-1:]
    return words if last and last in ".!?:;\u3002\uff01\uff1f\u2026" else f"{words}."


def statement(subject: str, label: str, value: Text) -> Text:
    """For example "The owner of Quill is Sam.", "Quill was retired in 2023." or "Sam reports to Mei."."""
    return Text(ended(_sentence(subject, _spoken(label), value.words)), value.links)


def _spoken(label: str) -> str:
    """`head_office`, `headOffice` and "Head Office:" are all "head office", but "VAT ID" keeps its capitals."""
    label = label.strip(": ").replace("_", " ")
    if " " not in label and label[:1].islower():
        label = _CAMEL_HUMP.sub(" ", label)
    if label.islower() and label.rpartition("-")[2] in _PREPOSITIONS:
        label = label.replace("-", " ")
    return " ".join(word.lower() if word.istitle() and len(word) > 1 else word for word in label.split())


def _sentence(subject: str, label: str, value: str) -> str:
    words = label.split()
    if not words:
        return f"{subject}: {value}"
    is_date = len(value) < 40 and bool(_YEAR.search(value) and _DATE.fullmatch(value))
    if _PARTICIPLE.fullmatch(label) and is_date:
        verb = "died" if label == "died" else f"was {label}"
        verb = label if label in ("joined", "started", "ended", "arrived", "expired") else verb
        return f"{subject} {verb} {'on' if _DAY.search(value) else 'in'} {value}"
    if len(words) > 1 and words[-1] in _PREPOSITIONS:
        if words[0].endswith("s") and not words[0].endswith("ss"):
            return f"{subject} {label} {value}"
        return f"{subject} {'was' if is_date else 'is'} {label} {value}"
    if _PARTICIPLE.fullmatch(label) or label.endswith("?") or not any(map(str.isalpha, label)):
        return f"{subject}, {label}{'' if label.endswith('?') else ':'} {value}"
    if label in ("uses", "owns", "has", "needs", "requires", "manages", "supplies", "replaces", "contains", "serves"):
        return f"{subject} {label} {value}"
    plural = words[-1].endswith("s") and not words[-1].endswith(("ss", "us", "is")) and " of " not in label
    return f"The {label.removeprefix('the ')} of {subject} {'are' if plural else 'is'} {value}"
