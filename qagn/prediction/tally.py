"""What a job has done so far."""

from collections import Counter
from typing import Any

import msgspec
import numpy as np

from qagn.graph.builder import Batch
from qagn.records.record import Record
from qagn.records.rows import Row


class Tally(msgspec.Struct, frozen=True):
    answered: int = 0
    errors: dict[str, int] = {}  # by code
    no_subject: int = 0  # of the answered, as are the next two
    no_candidate_mentioned: int = 0
    probability: float = 0.0  # summed

    @classmethod
    def of(cls, batch: Batch, rows: list[Row]) -> "Tally":
        graphs = batch.graphs
        answered = np.array(
            [row.error is None for row, entry in zip(rows, batch.entries, strict=True) if isinstance(entry, Record)],
            bool,
        )
        record = np.repeat(np.arange(len(graphs)), graphs.sizes("node"))
        of_candidate = graphs["node_entity"] < graphs.sizes("name")[record] - 1
        unmentioned = np.bincount(record[of_candidate], minlength=len(graphs)) == 0
        return cls(
            answered=int(answered.sum()),
            errors=dict(Counter(row.code for row in rows if row.code)),
            no_subject=int((graphs["record_home"][answered] < 0).sum()),
            no_candidate_mentioned=int(unmentioned[answered].sum()),
            probability=sum(row.probability or 0 for row in rows),
        )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            answered=self.answered + other.answered,
            errors=dict(Counter(self.errors) + Counter(other.errors)),
            no_subject=self.no_subject + other.no_subject,
            no_candidate_mentioned=self.no_candidate_mentioned + other.no_candidate_mentioned,
            probability=self.probability + other.probability,
        )

    @property
    def failed(self) -> int:
        return sum(self.errors.values())

    @property
    def records(self) -> int:
        return self.answered + self.failed

    def summary(self) -> dict[str, Any]:
        sums = {
            "no_subject_share": self.no_subject,
            "no_candidate_mentioned_share": self.no_candidate_mentioned,
            "mean_probability": self.probability,
        }
        counts = {"records": self.records, "answered": self.answered, "errors": self.failed}
        means = {name: total / self.answered if self.answered else None for name, total in sums.items()}
        return counts | {"errors_by_code": self.errors} | means
