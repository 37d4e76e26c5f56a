"""The passages that a question needs, as data sets label them."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from qagn.errors import RecordError
from qagn.records.record import Record
from qagn.records.values import as_text, is_number, present, wrong_type

_NOT_A_LETTER = re.compile(r"[\W_]+")
_SHORTEST_PART = 100  # letters


class Label(NamedTuple):
    """A passage is the labelled one if it agrees with any of these that is given."""

    document: str | None = None
    title: str | None = None
    letters: str | None = None  # of its text

    def fits(self, document: str, title: str, letters: str) -> bool:
        """A corpus may have cut the labelled text into several passages."""
        is_part = self.letters is not None and len(letters) >= _SHORTEST_PART and letters in self.letters
        return document == self.document or title == self.title or letters == self.letters or is_part


def letters_of(text: str) -> str:
    """Copies of a data set differ in spacing and punctuation."""
    return _NOT_A_LETTER.sub("", text).lower()


def labels_of(record: Record) -> list[Label]:
    """From `supporting_documents`, HotpotQA's `supporting_facts`, or MuSiQue's `is_supporting`."""
    fields = record.fields
    if (documents := present(fields.get("supporting_documents"))) is not None:
        return [Label(document=document) for document in _names(documents, "supporting_documents")]
    if (facts := present(fields.get("supporting_facts"))) is not None:
        texts = dict(zip(record.titles, record.supports, strict=False))
        return [
            Label(title=title, letters=letters_of(texts.get(title, "")) or None)
            for title in _names(_titles_in(facts), "supporting_facts")
        ]
    paragraphs = fields.get("paragraphs")
    if isinstance(paragraphs, list | tuple) and len(paragraphs) == len(record.supports):
        flags = (isinstance(paragraph, Mapping) and paragraph.get("is_supporting") for paragraph in paragraphs)
        needed = (text for text, flag in zip(record.supports, flags, strict=True) if flag)
        return [Label(letters=letters) for letters in dict.fromkeys(map(letters_of, needed))]
    return []


def _titles_in(facts: Any) -> Any:
    if isinstance(facts, Mapping):  # as Hugging Face stores them
        return facts.get("title")
    if not isinstance(facts, list | tuple) or not all(isinstance(fact, list | tuple) and fact for fact in facts):
        raise RecordError("wrong_type", '"supporting_facts" can\'t be read; expected [title, sentence] pairs')
    return [fact[0] for fact in facts]


def _names(values: Any, field: str) -> list[str]:
    if not isinstance(values, list | tuple) or not all(isinstance(v, str) or is_number(v) for v in values):
        raise wrong_type(f'"{field}"', values, "a list of strings")
    return list(dict.fromkeys(filter(None, (as_text(value).strip() for value in values))))
