"""One self-contained HTML page of predictions: the scores, and each question's ranking, evidence and graph."""

import base64
import gzip
import heapq
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qagn.evaluation.metrics import summarise
from qagn.evaluation.outcomes import Outcome, Pairing
from qagn.evaluation.report.questions import Question
from qagn.evaluation.report.rerun import Rerun
from qagn.records.atomic import replacing
from qagn.records.entries import ENCODER
from qagn.records.files import StrPath, display_name

_FOLDER = Path(__file__).parent
_SCRIPTS = ("elements.js", "scores.js", "evidence.js", "drawing.js", "detail.js", "list.js")
_PACK = 50  # questions whose details are packed, and later unpacked, together


def write_report(
    predictions: StrPath, questions: StrPath, output: StrPath, rerun: Rerun, *, details: int
) -> tuple[int, list[str]]:
    """Every question is scored and listed, and `details` of them, mistakes first, keep their evidence and supports.

    Returns how many there are, and the page's warnings. The page gets users' text only as packed data, and its script
    puts that only into text nodes.
    """
    pairing = Pairing(predictions, questions, need_answers=False)
    outcomes: list[Outcome] = []
    listing: list[dict[str, Any]] = []

    def listed() -> Iterator[Question]:
        for index, paired in enumerate(pairing):
            question = Question(index, *paired)
            outcomes.append(question.outcome)
            listing.append(question.listed())
            yield question

    detailed = heapq.nsmallest(details, listed(), key=Question.urgency)
    packs = []
    for start in range(0, len(detailed), _PACK):
        part = detailed[start : start + _PACK]
        packs.append(_pack([question.detail(again) for question, again in zip(part, rerun(part), strict=True)]))
    for place, question in enumerate(detailed):
        listing[question.index]["detail"] = divmod(place, _PACK)
    warnings = [*pairing.warnings, *rerun.warnings]
    overview = {
        "title": Path(display_name(predictions)).name,
        "scores": summarise(outcomes) if pairing.has_answers else None,
        "warnings": warnings,
        "questions": listing,
        "details": details,
        "model": rerun.model,
        "foreign": rerun.foreign,
    }
    with replacing(output) as draft:
        draft.write_text(_page(json.dumps({"overview": _pack(overview), "details": packs})), "utf-8")
    return len(listing), warnings


def _page(packed: str) -> str:
    page, style, *scripts = ((_FOLDER / name).read_text("utf-8") for name in ("page.html", "style.css", *_SCRIPTS))
    return page.replace("/* STYLE */", style).replace(
        "/* SCRIPTS */", "\n".join([f"const packed = {packed};", *scripts])
    )


def _pack(value: Any) -> str:
    return base64.b64encode(gzip.compress(ENCODER.encode(value), 5, mtime=0)).decode()
