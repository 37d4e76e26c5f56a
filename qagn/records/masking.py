"""Masks a question as WikiHop does: each candidate becomes a random placeholder, wherever it is mentioned."""

import random
from typing import Any

from qagn import _core
from qagn.records.record import Record

_PLACEHOLDERS = 100  # WikiHop's


def mask(record: Record, generator: random.Random) -> dict[str, Any]:
    """The record's fields, masked. Where mentions overlap, the leftmost and then the longest is replaced."""
    finder = _core.NameFinder(list(record.names))
    entities = sorted({finder.first_alike(index) for index in range(len(record.names))})
    numbers = generator.sample(range(max(_PLACEHOLDERS, len(entities))), len(entities))
    placeholders = {entity: f"___MASK{number}___" for entity, number in zip(entities, numbers, strict=True)}
    by_hash = {_core.name_hash(record.names[entity]): placeholder for entity, placeholder in placeholders.items()}

    def masked(text: str) -> str:
        parts, done = [], 0
        for entity, start, end in sorted(finder.find(text), key=lambda mention: (mention[1], -mention[2])):
            if start >= done:
                # Without a space, a placeholder would run into a word that touched the mention.
                touches = text[start - 1 : start].isalnum() or (start == done > 0), text[end : end + 1].isalnum()
                parts += [text[done:start], " " * touches[0], placeholders[entity], " " * touches[1]]
                done = end
        return "".join([*parts, text[done:]])

    fields = {
        # These would hold the unmasked text, or places in it.
        **{
            name: value for name, value in record.fields.items() if name not in ("coreference", "context", "paragraphs")
        },
        **({} if record.id is None else {"id": record.id}),
        "candidates": sorted(placeholders.values()),
        "supports": list(map(masked, record.supports)),
    }
    if answers := [by_hash.get(_core.name_hash(answer), answer) for answer in record.answers]:
        fields |= {"answer": answers[0]} if fields.get("answer") is not None else {}
        fields |= {"answers": answers} if fields.get("answers") is not None else {}
    return fields
