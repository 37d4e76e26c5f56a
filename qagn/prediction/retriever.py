"""Finds passages for questions, from Python."""

from collections.abc import Iterable, Mapping, Sized
from typing import Any

from qagn.errors import ModelError
from qagn.prediction.predictor import Predictor
from qagn.records.files import StrPath, display_name
from qagn.records.frames import records_of
from qagn.records.row_table import Rows
from qagn.systems.retriever.loading import RETRIEVER


class Retriever:
    """Safe to call from several threads. It pickles with its corpus's path, or else with its documents."""

    def __init__(
        self, corpus: Any = None, *, model: StrPath = RETRIEVER, device: str = "auto", threads: int | None = None
    ) -> None:
        """`corpus` is an index or any documents: a path, a list or a DataFrame. With none, records bring supports."""
        self._predictor = require_retriever(Predictor.load(model, device, threads=threads, corpus=corpus), model)

    def retrieve(self, questions: Iterable[str | Mapping[str, Any]] | Any, top_k: int = 5) -> Rows:
        """A row for each question or record, in order and lazily, with its `passages` or else an `error`.

        They may also come as any table that `Predictor.predict` takes, or as one of its columns.
        """
        records = ({"question": each} if isinstance(each, str) else each for each in records_of(questions))
        # A list tells the predictor that it may read ahead.
        rows = self._predictor.predict(list(records) if isinstance(questions, Sized) else records, top_k=top_k)
        return Rows(rows, questions, passages=True)


def require_retriever(predictor: Predictor, model: StrPath) -> Predictor:
    if not predictor.system.gives_passages:
        raise ModelError(f"{display_name(model)}: the model answers questions, and is no retriever")
    return predictor
