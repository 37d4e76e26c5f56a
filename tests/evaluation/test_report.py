"""What goes into the report, and when the model is run again. test_report_page.py has the page itself."""

import base64
import gzip
import json
import re
from types import SimpleNamespace

import pytest

from qagn.errors import InputError
from qagn.evaluation.report import write_report
from qagn.evaluation.report.rerun import Rerun
from qagn.records.rows import Answer, Evidence, Ranked

MARKUP = "</script><img src=x onerror=alert(1)>"


def unpacked(page):
    packed = json.loads(re.search(r"const packed = (.*);", page.read_text("utf-8"))[1])
    overview, *packs = (
        json.loads(gzip.decompress(base64.b64decode(p))) for p in [packed["overview"], *packed["details"]]
    )
    return overview, [detail for pack in packs for detail in pack]


class Slow:
    """Stands for a predictor that reads slowly, and notes what it is asked."""

    system = SimpleNamespace(model=SimpleNamespace(chunk_scale=1 / 32))

    def __init__(self):
        self.asked = []

    def answer(self, batch, options):
        self.asked += [record.id for record in batch.records]
        return [Answer([Ranked("Bo", r.id / 100)], evidence=[Evidence(0, 0, 2, "Bo")], record=r) for r in batch.records]


def test_the_page_is_self_contained_and_keeps_details_for_mistakes_first(cli, write, predictor, examples, tmp_path):
    first = examples[0] | {"id": MARKUP, "supports": [f"{text} 😀 {MARKUP}" for text in examples[0]["supports"]]}
    right = [record | {"answer": row.answer} for record, row in zip(examples, predictor.predict(examples), strict=True)]
    records = [first, *right[1:]] * 10 + [examples[0] | {"id": "last", "answer": "Atlantis"}]
    write("rows.jsonl", [row.to_dict() for row in predictor.predict(records)])
    result = cli("report", "predictions", "rows.jsonl", write("in.jsonl", records), "--details", 55)
    overview, details = unpacked(tmp_path / "report.html")
    assert MARKUP not in (html := (tmp_path / "report.html").read_text("utf-8")) and not re.search(r"(src|href)=", html)
    assert len(overview["questions"]) == overview["scores"]["count"] == 61 and len(details) == 55
    assert overview["questions"][-1]["detail"] == [0, 0] and "detail" not in overview["questions"][-2]
    assert details[0]["borrowed"] and sum(details[0]["graph"]["attention"]) == pytest.approx(1, abs=0.01)
    assert not overview["foreign"] and "did not make" not in result.err


@pytest.mark.parametrize(
    ("fields", "row", "named", "asked"),
    [
        ({"candidates": ["Bo", "Al"]}, {}, True, [59, 58, 57]),
        ({}, {}, True, [59, 58, 57]),
        ({"supports": []}, {"evidence": []}, True, [59, 58, 57]),
        ({}, {"evidence": []}, True, []),
        ({}, {}, False, []),
    ],
)
def test_a_slow_model_runs_only_where_it_adds_and_on_the_worst_mistakes(write, tmp_path, fields, row, named, asked):
    gold = write("gold", [{"id": n, "query": "r s", "supports": ["Bo"], "answer": "Al"} | fields for n in range(60)])
    rows = write("rows", [{"id": n, "answer": "Bo", "probability": n / 100} | row for n in range(60)])
    slow = Slow()
    rerun = Rerun(lambda: slow, model="large", named=named, has_corpus=named, most_slow=3)
    _, warnings = write_report(rows, gold, tmp_path / "page.html", rerun, details=100)
    assert slow.asked == asked and ["3 of 60 questions" in warning for warning in warnings] == [True] * bool(asked)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("evidence", [{"support": 0, "start": 0, "text": "Bo"}], "missing required field `end`"),
        ("evidence", [{"support": "0", "start": 0, "end": 2, "text": "Bo"}], "Expected `int`, got `str`"),
        ("evidence", [{"support": 0, "start": 3, "end": 2, "text": "Bo"}], "entry 0 .* ends before it starts"),
        ("evidence", "Bo", "Expected `array"),
        ("probability", "high", "a number from 0 to 1"),
    ],
)
def test_a_malformed_row_is_named_by_file_and_line(write, tmp_path, field, value, cause):
    rows = write("rows.jsonl", [{"id": 0, "answer": "Bo"}, {"id": 1, "answer": "Bo", field: value}])
    rerun = Rerun(Slow, model="default", named=False, has_corpus=False, most_slow=1)
    questions = write("in", [{"id": number, "query": "r s"} for number in range(2)])
    with pytest.raises(InputError, match=f'rows.jsonl:2: the "{field}" of 1 .*{cause}'):
        write_report(rows, questions, tmp_path / "page.html", rerun, details=1)
    assert not (tmp_path / "page.html").exists()
