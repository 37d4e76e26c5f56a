"""One self-contained HTML page of predictions: the scores, and each question's ranking, evidence and graph."""

import base64
import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from qagn import _core
from qagn.evaluation.metrics import summarise
from qagn.evaluation.outcomes import Outcome, Pairing
from qagn.graph.builder import Batch
from qagn.prediction.evidence import evidence_spans
from qagn.prediction.predictor import Predictor
from qagn.records.atomic import replacing
from qagn.records.entries import ENCODER
from qagn.records.files import StrPath, display_name
from qagn.records.record import Record, Refusal, as_text

_TEMPLATE = Path(__file__).with_name("report.html")
_PAGE = 50  # questions whose details are packed, and later unpacked, together
_MOST_NODES_DRAWN = 600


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
            pages.append(_pack(list(_details(page, predictor))))
            page = []
    pages.append(_pack(list(_details(page, predictor))))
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


def _details(
    page: list[tuple[Record | Refusal, dict[str, Any] | None]], predictor: Predictor
) -> Iterator[dict[str, Any] | None]:
    rows = (row or {} for _, row in page)
    for batch in predictor.build(record for record, _ in page):
        scores = predictor.engine.score(batch) if len(batch.graphs) else None
        index = 0
        for entry, row in zip(batch.entries, rows, strict=False):
            if isinstance(entry, Refusal) or scores is None:
                yield None
                continue
            nodes = slice(*batch.graphs["node_offsets"][index : index + 2])
            one = Batch([entry], batch.graphs.slice(index, index + 1))
            yield _detail(one, row, scores.node_scores[nodes], scores.attention[nodes])
            index += 1


def _detail(one: Batch, row: dict[str, Any], node_scores: np.ndarray, attention: np.ndarray) -> dict[str, Any]:
    (record,), graph = one.records, one.graphs
    answer = _core.name_hash(as_text(row.get("answer")))
    given = np.flatnonzero((graph["name_keys"][:-1, 0] == answer) & (row.get("answer") is not None))
    if row.get("evidence") is not None:
        evidence = [(span["support"], span["start"], span["end"]) for span in row["evidence"]]
    else:
        evidence = evidence_spans(graph, 0, int(given[0]), node_scores) if len(given) else []
    drawn = np.sort(np.argsort(-attention, kind="stable")[:_MOST_NODES_DRAWN])
    columns = [
        graph[f"node_{name}"][drawn].tolist() for name in ("document", "start", "end", "entity", "exact", "chain")
    ]
    return {
        "ranking": [(as_text(entry["candidate"]), entry["probability"]) for entry in row.get("ranking") or ()],
        "names": [*record.names, "(the subject)"],
        "supports": record.supports,
        "evidence": evidence,
        "nodes": list(zip(*columns, attention[drawn].astype(float).round(4).tolist(), strict=True)),
        "nodeCount": len(attention),
        "attention": np.bincount(graph["node_entity"], attention, len(record.names) + 1).round(4).tolist(),
        "parents": graph["support_parent"].tolist(),
        "home": int(graph["record_home"][0]),
        "subject": int(graph["record_subject"][0]),
        "answer": int(given[0]) if len(given) else -1,
    }
