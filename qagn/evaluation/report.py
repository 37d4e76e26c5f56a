"""One self-contained HTML page of predictions: the scores, and each question's ranking, evidence and graph."""

import base64
import gzip
import json
from pathlib import Path
from typing import Any

import msgspec

from qagn import _core
from qagn.errors import InputError
from qagn.evaluation.metrics import summarise
from qagn.evaluation.outcomes import Outcome, Pairing
from qagn.graph.batch import Batch
from qagn.prediction.predictor import Predictor
from qagn.records.atomic import replacing
from qagn.records.entries import ENCODER
from qagn.records.files import StrPath, display_name
from qagn.records.record import Record, Refusal, as_text
from qagn.records.rows import Answer, Evidence, Ranked
from qagn.systems.system import Options

_TEMPLATE = Path(__file__).with_name("report.html")
_PAGE = 50  # questions whose details are packed, and later unpacked, together


def write_report(
    predictions: StrPath, questions: StrPath, predictor: Predictor, output: StrPath, *, details: int
) -> int:
    """Every question is scored and listed, and the first `details` have their supports and graph. Returns how many.

    The page gets users' text only as packed data, and its script puts that only into text nodes.
    """
    pairing = Pairing(predictions, questions, need_answers=False)
    outcomes, listing, pages = [], [], []
    page: list[tuple[Record | Refusal, dict[str, Any] | None]] = []
    for record, row, outcome in pairing:
        outcomes.append(outcome)
        listing.append(_listed(record, row or {"error": "no prediction"}, outcome))
        if len(listing) <= details:
            page.append((record, row))
        if len(page) == _PAGE:
            pages.append(_pack(_details(page, predictor)))
            page = []
    pages.append(_pack(_details(page, predictor)))
    overview = {
        "title": Path(display_name(predictions)).name,
        "scores": summarise(outcomes) if pairing.has_answers else None,
        "warnings": pairing.warnings,
        "questions": listing,
        "page": _PAGE,
        "details": details,
    }
    data = json.dumps({"overview": _pack(overview), "pages": pages})
    with replacing(output) as draft:
        draft.write_text(_TEMPLATE.read_text("utf-8").replace("PACKED_DATA", data), "utf-8")
    return len(listing)


def _pack(value: Any) -> str:
    return base64.b64encode(gzip.compress(ENCODER.encode(value), 5, mtime=0)).decode()


def _listed(record: Record | Refusal, row: dict[str, Any], outcome: Outcome) -> dict[str, Any]:
    return {
        "id": "" if record.id is None else str(record.id),
        "query": record.query if isinstance(record, Record) else "",
        "answer": None if row.get("answer") is None else as_text(row["answer"]),
        "probability": row.get("probability"),
        "gold": outcome.gold,
        "state": "error"
        if row.get("answer") is None
        else "right"
        if outcome.right
        else "wrong"
        if outcome.gold
        else "open",
        "error": row.get("error"),
    }


def _details(page: list[tuple[Record | Refusal, dict[str, Any] | None]], predictor: Predictor) -> list[Any]:
    answers = predictor.answer(
        Batch([record for record, _ in page]), Options(top_k=1, explain=True, guess=True, draw=True)
    )
    return [
        _detail(answer.record, row or {}, answer) if isinstance(answer, Answer) and answer.record else None
        for answer, (_, row) in zip(answers, page, strict=True)
    ]


def _detail(record: Record, row: dict[str, Any], again: Answer) -> dict[str, Any]:
    """`again` is the model's answer, whose evidence stands in where the row has none and says the same."""
    given, hashes = _core.name_hash(as_text(row.get("answer"))), list(map(_core.name_hash, record.names))
    agrees = again.ranking and given == _core.name_hash(as_text(again.ranking[0].candidate))
    evidence = again.evidence if agrees else []
    try:
        evidence = msgspec.convert(row.get("evidence"), list[Evidence] | None) or evidence
        ranking = msgspec.convert(row.get("ranking"), list[Ranked] | None) or []
    except msgspec.ValidationError as error:
        raise InputError(f"the row of {row['id']!r} is not as qagn-predict writes it: {error}") from None
    return {
        "ranking": [(as_text(entry.candidate), entry.probability) for entry in ranking],
        "names": [*record.names, "(the subject)"],
        "supports": record.supports,
        "evidence": [(span.support, span.start, span.end) for span in evidence or ()],
        "answer": hashes.index(given) if given in hashes else -1,
    } | (again.graph or {})
