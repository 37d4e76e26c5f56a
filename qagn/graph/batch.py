"""The records that are worked on together."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeVar

from qagn.graph.columns import Columns
from qagn.records.record import Record, Refusal

if TYPE_CHECKING:
    from qagn.graph.store import GraphStore

Result = TypeVar("Result")


@dataclass(frozen=True)
class Batch:
    """Entries in input order. A Refusal keeps the place of a record that can't be used."""

    entries: Sequence[Record | Refusal]
    columns: Columns = field(default_factory=lambda: Columns({}))  # once built: rows for each of `records`
    store: "GraphStore | None" = None  # where the records came from, if their graphs may be there already

    @functools.cached_property
    def records(self) -> list[Record]:
        return [entry for entry in self.entries if isinstance(entry, Record)]

    @property
    def refusals(self) -> list[Refusal]:
        return [entry for entry in self.entries if isinstance(entry, Refusal)]

    def without_refusals(self) -> "Batch":
        return self if len(self.records) == len(self.entries) else replace(self, entries=self.records)

    def in_place(self, results: Iterable[Result]) -> list[Result | Refusal]:
        """The entries, with each record replaced by its result."""
        if len(self.records) == len(self.entries):
            return list(results)
        results = iter(results)
        return [entry if isinstance(entry, Refusal) else next(results) for entry in self.entries]
