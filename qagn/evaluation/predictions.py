"""A file of predictions, from which each gold record takes its row."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from qagn import _core
from qagn.errors import InputError
from qagn.records.entries import ENCODER, id_text
from qagn.records.files import StrPath, display_name
from qagn.records.inputs import read_objects
from qagn.records.record import Record, Refusal
from qagn.records.values import as_text

_Key = tuple[str | None, bool]  # the id as text, and whether it is a string


class Prediction(dict[str, Any]):
    """A row as it was written, and its "file:line"."""

    __slots__ = ("place",)

    def __init__(self, fields: dict[str, Any], place: str) -> None:
        super().__init__(fields)
        self.place = place

    @property
    def failed(self) -> bool:
        return self.get("answer") is None and self.get("error") is not None

    @property
    def retrieved(self) -> bool:
        """Whether it is a row of `qagn retrieve`, which gives passages and no answer."""
        return _is_retrieved(self)

    def malformed(self, field: str, cause: object) -> InputError:
        return InputError(f'{self.place}: the "{field}" of {self["id"]!r} is not as qagn writes it: {cause}')


def answer_key(answer: Any) -> int:
    """Equal for answers that differ only in case, accents or spacing, of which a row gives just one spelling."""
    return _core.name_hash(as_text(answer))


def read_predictions(path: StrPath) -> Iterator[Prediction]:
    """Rows, from a file of rows or from the leaderboard's {id: answer}."""
    for value, place in read_objects(path):
        if "id" in value and ("answer" in value or "error" in value or _is_retrieved(value)):
            if "supports" in value and "ranking" not in value and "error" not in value:
                raise InputError(f"{place}: this is a question, not a prediction; the predictions come first")
            yield Prediction(value, place)
        elif all(not isinstance(answer, list | dict) for answer in value.values()):
            yield from (Prediction({"id": key, "answer": answer}, place) for key, answer in value.items())
        else:
            raise InputError(f"{place}: not a prediction; expected qagn-predict's rows, or one {{id: answer}} object")


class Predictions:
    """Records that share an id, or have none, take their rows in order. That is refused where it shows to be wrong.

    1 and "1" are two ids. One stands for the other only where the file lacks it, as Parquet and JSON keys are text.
    """

    def __init__(self, path: StrPath) -> None:
        self.name = display_name(path)
        self._rows: dict[_Key, deque[tuple[int, Prediction]]] = defaultdict(deque)
        for position, row in enumerate(read_predictions(path)):
            self._rows[_key(row["id"])].append((position, row))
        self.are_passages = any(_is_retrieved(row) for rows in self._rows.values() for _, row in rows)
        self._shared = {key for key, rows in self._rows.items() if len(rows) > 1}
        self._taken: set[_Key] = set()
        self._last_position, self._reordered = -1, False
        self._first_shared: Record | None = None
        self.taken_by_order = 0

    @property
    def left(self) -> int:
        return sum(map(len, self._rows.values()))

    def take(self, record: Record | Refusal) -> Prediction | None:
        text, is_string = key = _key(record.id)
        key = key if key in self._rows else (text, not is_string)
        if not (rows := self._rows.get(key)):
            if text is not None and key in self._taken and isinstance(record, Record):
                raise self._ambiguous(record, "the predictions have fewer rows with it than there are such records")
            return None
        position, row = rows.popleft()
        self._taken.add(key)
        self._reordered |= position < self._last_position
        self._last_position = position
        if key in self._shared and isinstance(record, Record):  # an unreadable one is wrong with any row
            self.taken_by_order += 1
            self._first_shared = self._first_shared or record
            if not _may_answer(row, record):
                raise self._ambiguous(record, "the row in its place answers another question")
        if self._reordered and self._first_shared:
            raise self._ambiguous(self._first_shared, "the predictions are in another order")
        return row

    def _ambiguous(self, record: Record, cause: str) -> InputError:
        fault = "the record has no id" if record.id is None else f"the id {ENCODER.encode(record.id).decode()} repeats"
        return InputError(
            f"{record.file}:{record.line}: {fault}, and {cause}, so {self.name} can't be paired with it; "
            "give each record an id of its own, or keep all the rows in the records' order"
        )


def _is_retrieved(row: dict[str, Any]) -> bool:
    return row.get("passages") is not None and row.get("answer") is None


def _key(record_id: Any) -> _Key:
    return None if record_id is None else id_text(record_id), isinstance(record_id, str)


def _may_answer(row: Prediction, record: Record) -> bool:
    """By any query that --keep copied, and by the candidates that it ranks."""
    field = "question" if record.is_question else "query"
    if row.get(field, record.query) != record.query:
        return False
    ranking = row["ranking"] if isinstance(row.get("ranking"), list) else []
    ranked = {as_text(e["candidate"]) for e in ranking if isinstance(e, dict) and e.get("candidate") is not None}
    strangers = ranked.difference(record.names)
    return not (record.names and strangers) or set(map(answer_key, strangers)) <= set(map(answer_key, record.names))
