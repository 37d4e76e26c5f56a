"""Parses entries for a model that reads no text in Python.

The C++ core reads the plain ones with the GIL freed, and keeps their texts until one is asked for.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from qagn import _core
from qagn.records.entries import Entry
from qagn.records.record import Record, Refusal


@Sequence.register
class Texts(msgspec.Struct, gc=False):
    """A record's candidates or supports. csrc/conversions.h reads `store` and `first`."""

    store: _core.TextStore
    first: int
    size: int

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        chosen = range(self.first, self.first + self.size)[index]
        return tuple(map(self.store.text, chosen)) if isinstance(chosen, range) else self.store.text(chosen)

    index, count = Sequence.index, Sequence.count


@Mapping.register
class Fields(msgspec.Struct, gc=False):
    """They are decoded when asked for, as by --keep. The store holds the JSON of the others after the supports."""

    supports: Texts

    def __getitem__(self, name: str) -> Any:
        return list(self.supports[:]) if name == "supports" else self._others()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._others())

    def __len__(self) -> int:
        return len(self._others())

    def _others(self) -> Any:
        return Entry(self.supports.store.text(self.supports.first + self.supports.size).encode(), 0, 0, "").decode()

    get, keys, values, items = Mapping.get, Mapping.keys, Mapping.values, Mapping.items
    __contains__ = Mapping.__contains__


def parse_packed(entries: Sequence[Entry]) -> list[Record | Refusal]:
    """As Entry.parse."""
    store, *columns = _core.plain_records(tuple([None if entry.fault else entry.content for entry in entries]))
    parsed: list[Record | Refusal] = []
    for entry, id_, query, is_question, first, candidate_count, support_count in zip(entries, *columns, strict=True):
        if query is None:
            parsed.append(entry.parse())
            continue
        names: Any = Texts(store, first, candidate_count)
        supports: Any = Texts(store, first + candidate_count, support_count)
        fields: Any = Fields(supports)
        parsed.append(Record(id_, query, is_question, names, names, supports, None, fields, entry.file, entry.line))
    return parsed
