"""The record that asks for a cell, and whether the corpus could answer it at all."""

import itertools
import re

from qagn import _core
from qagn.corpus.index import Corpus
from qagn.sheets.spelling import bare_name

_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_LEAST_QUESTION_WORDS = 3
_MOST_NAME_WORDS = 12

Query = tuple[str, str]  # a record's field, "query" or "question", and its text


def query_of(heading: str, subject: str) -> Query:
    if "{}" in heading:
        question = heading.replace("{}", subject)
        # One that opens with a lower-case name would be taken for a relation and its subject.
        return "question", question if _core.is_english(question) else question[0].upper() + question[1:]
    return "query", f"{'_'.join(_CAMEL_HUMP.sub(' ', heading).rstrip('?:* ').lower().split()) or heading} {subject}"


def lacks_subject(heading: str) -> bool:
    """Whether it is a whole question that has no place for the subject. "Still open?" is only a relation."""
    return "{}" not in heading and heading.endswith("?") and len(heading.split()) >= _LEAST_QUESTION_WORDS


def is_mentioned(subject: str, corpus: Corpus) -> bool:
    """Whether some passage has the name's words. One of three or more may be missing, as a middle name often is."""
    words = bare_name(subject).split()[:_MOST_NAME_WORDS]
    parts = itertools.combinations(words, len(words) - 1) if len(words) > 2 else [words]
    return any(map(corpus.may_mention, map(" ".join, parts)))
