"""What a job has done so far."""

from collections import Counter
from operator import attrgetter
from typing import Any

import msgspec

from qagn.records.record import Refusal
from qagn.records.rows import Answer


class Tally(msgspec.Struct, frozen=True):
    answered: int = 0
    errors: dict[str, int] = {}  # by code
    bases: dict[str, int] = {}
    no_subject: int = 0  # of the answered, as are the next two
    no_candidate_mentioned: int = 0
    probability: float = 0.0  # summed

    @classmethod
    def of(cls, outcomes: list[Answer | Refusal]) -> "Tally":
        answers = [outcome for outcome in outcomes if isinstance(outcome, Answer)]
        return cls(
            answered=len(answers),
            errors=dict(Counter(outcome.code for outcome in outcomes if isinstance(outcome, Refusal))),
            bases=dict(Counter([answer.basis for answer in answers if answer.passages is None])),
            no_subject=sum(map(attrgetter("no_subject"), answers)),
            no_candidate_mentioned=sum(map(attrgetter("no_candidate_mentioned"), answers)),
            probability=sum([answer.probability for answer in answers]),
        )

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            answered=self.answered + other.answered,
            errors=dict(Counter(self.errors) + Counter(other.errors)),
            bases=dict(Counter(self.bases) + Counter(other.bases)),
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
        return counts | {"errors_by_code": self.errors, "answers_by_basis": self.bases} | means
