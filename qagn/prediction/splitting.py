"""A batch that runs out of memory is split and tried again."""

from collections.abc import Callable
from dataclasses import replace

from qagn.errors import RecordError
from qagn.graph.batch import Batch
from qagn.records.record import Refusal
from qagn.records.rows import Answer

Attempt = Callable[[Batch], list[Answer | Refusal] | None]  # an outcome for each entry, or None if memory ran out

_OUT_OF_MEMORY = RecordError("out_of_memory", "the record doesn't fit in this device's memory, even alone")


def answer_in_parts(attempt: Attempt, batch: Batch) -> list[Answer | Refusal]:
    if (outcomes := attempt(batch)) is not None:
        return outcomes
    if len(records := batch.records) == 1:
        return list(batch.in_place([records[0].refuse(_OUT_OF_MEMORY)]))
    halves = records[: len(records) // 2], records[len(records) // 2 :]
    return batch.in_place(each for half in halves for each in answer_in_parts(attempt, replace(batch, entries=half)))
