"""Finds passages for questions, from Python."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

from qagn.errors import ModelError
from qagn.prediction.predictor import Predictor
from qagn.records.files import StrPath, display_name
from qagn.records.frames import frame_rows
from qagn.records.rows import Row
from qagn.systems.retriever.loading import RETRIEVER


class Retriever:
    """Safe to call from several threads. It pickles with its corpus's path, or else with its documents."""

    def __init__(
        self, corpus: Any = None, *, model: StrPath = RETRIEVER, device: str = "auto", threads: int | None = None
    ) -> None:
        """`corpus` is an index or any documents: a path, a list or a DataFrame. With none, records bring supports."""
        self._predictor = require_retriever(Predictor.load(model, device, threads=threads, corpus=corpus), model)

    def retrieve(self, questions: Iterable[str | Mapping[str, Any]], top_k: int = 5) -> Iterator[Row]:
        """A row for each question or record, in order and lazily, with its `passages` or else an `error`."""
        if isinstance(questions, Mapping | str | bytes):
            raise TypeError("retrieve takes an iterable of questions; put a single one in a list")
        return self._predictor.predict(_as_records(questions), top_k=top_k)


def require_retriever(predictor: Predictor, model: StrPath) -> Predictor:
    if not predictor.system.gives_passages:
        raise ModelError(f"{display_name(model)}: the model answers questions, and is no retriever")
    return predictor


def _as_records(questions: Iterable[str | Mapping[str, Any]]) -> Iterable[Mapping[str, Any]]:
    """A list stays one, which tells the predictor that it may be read ahead."""
    rows = frame_rows(questions) or questions
    records = ({"question": question} if isinstance(question, str) else question for question in rows)
    return list(records) if isinstance(questions, Sized) else records
