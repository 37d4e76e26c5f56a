"""Masks a question as WikiHop does: each candidate becomes a random placeholder, wherever it is mentioned."""

import random
from collections.abc import Mapping, Sequence
from typing import Any

from qagn import _core
from qagn.errors import RecordError
from qagn.records.record import ANSWER_FIELDS, Record
from qagn.records.supports import SUPPORT_FIELDS

_PLACEHOLDERS = 100  # WikiHop's
# These would hold the unmasked text, places in it, or other names of the answer.
_DROPPED = {*SUPPORT_FIELDS, "coreference", "answer_aliases"} - {"supports"}


class _Masker:
    def __init__(self, names: Sequence[str], generator: random.Random) -> None:
        self._finder = _core.NameFinder(list(names))
        entities = sorted({self._finder.first_alike(index) for index in range(len(names))})
        numbers = generator.sample(range(max(_PLACEHOLDERS, len(entities))), len(entities))
        self._of_entity = {entity: f"___MASK{number}___" for entity, number in zip(entities, numbers, strict=True)}
        self.placeholders = {_core.name_hash(names[entity]): name for entity, name in self._of_entity.items()}

    def text(self, text: str) -> str:
        """Where mentions overlap, the leftmost and then the longest is replaced."""
        parts, done = [], 0
        for entity, start, end in sorted(self._finder.find(text), key=lambda mention: (mention[1], -mention[2])):
            if start >= done:
                # Without a space, a placeholder would run into a word that touched the mention.
                touches = text[start - 1 : start].isalnum() or (start == done > 0), text[end : end + 1].isalnum()
                parts += [text[done:start], " " * touches[0], self._of_entity[entity], " " * touches[1]]
                done = end
        return "".join([*parts, text[done:]])

    def value(self, value: Any) -> Any:
        """Any field may name a candidate, as `supporting_facts` and `evidences` do."""
        if isinstance(value, Mapping):
            return {key: self.value(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(item) for item in value]
        return self.text(value) if isinstance(value, str) else value


def mask(record: Record, generator: random.Random) -> dict[str, Any]:
    """The record's fields, masked, but for its id and its query's relation. Raises RecordError."""
    if not record.names:
        raise RecordError("no_candidates", 'the record has no "candidates" to mask')
    masker = _Masker(record.names, generator)
    masked: dict[str, Any] = {name: record.fields[name] for name in ("_id", "id") if name in record.fields}
    if record.id is not None:
        masked["id"] = record.id
    query = masker.text(record.query) if record.is_english else f"{record.relation} {masker.text(record.subject)}"
    masked["question" if record.is_question else "query"] = query.rstrip()
    masked["candidates"] = sorted(masker.placeholders.values())
    masked["supports"] = list(map(masker.text, record.supports))
    masked |= _masked_answers(record, masker.placeholders)
    kept = {name: value for name, value in record.fields.items() if name not in _DROPPED}
    return {name: masked[name] if name in masked else masker.value(value) for name, value in kept.items()} | masked


def _masked_answers(record: Record, placeholders: dict[int, str]) -> dict[str, Any]:
    """An answer that is no candidate is another name of one, and would give it away."""
    if not (given := record.answers):
        return {}
    answers = list(dict.fromkeys(placeholders[key] for key in map(_core.name_hash, given) if key in placeholders))
    if not answers:
        raise RecordError("answer_not_offered", f"the answer, {given[0]!r}, is not among the candidates")
    fields = {name: record.fields[name] for name in ANSWER_FIELDS if record.fields.get(name) is not None}
    return {name: answers if isinstance(value, list | Mapping) else answers[0] for name, value in fields.items()}
