"""table.jsonl holds records, each with what it should be read as under "expect". Every host is held to it."""

import json
import subprocess
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

from qagn.records.inputs import read_records
from qagn.records.record import parse_objects, parse_record
from tests.conftest import ROOT

TABLE = Path(__file__).with_name("table.jsonl")
EMBED = ROOT / "build" / "qagn-embed"
# What a JSON table can't hold.
BROKEN = [
    (b'{"query": "caf\xe9", "id": "latin-1"}', {"id": "latin-1", "code": "not_utf8"}),
    (b'{"query": "a b", "id": 12, "supports": ["cut', {"id": 12, "code": "invalid_json"}),
    (b'{"query": "a b", "id": 12', {"id": None, "code": "invalid_json"}),
    (b'{"query": "a b", "id": [1, 2', {"id": None, "code": "invalid_json"}),
    (b'{"query": "a b", "id": 5, "x": ' + b"[" * 5000, {"id": 5, "code": "too_deep"}),
    (b"[" * 2000, {"id": None, "code": "too_deep"}),
    (b"[" * 2000 + b"]" * 2000, {"id": None, "code": "too_deep"}),
    (b'["\t", ' + b"[" * 2000, {"id": None}),
]


def decoded(lines):
    return [json.loads(line, parse_float=Decimal) for line in lines.splitlines()]


EXPECTED = [record["expect"] for record in decoded(TABLE.read_bytes())]


@pytest.fixture
def source(write):
    return write("in.jsonl", TABLE.read_bytes() + b"".join(line + b"\n" for line, _ in BROKEN) + TABLE.read_bytes())


def assert_as_expected(rows):
    for row, expected in zip(rows, [*EXPECTED, *(expected for _, expected in BROKEN), *EXPECTED], strict=True):
        assert all(row.get(key) == expected[key] for key in expected.keys() & {"id", "answer", "code"}), row


def test_the_reader_finds_each_layouts_supports_and_titles():
    for record, expected in zip(read_records(TABLE), EXPECTED, strict=True):
        if "supports" in expected:
            assert (list(record.supports), list(record.titles)) == (expected["supports"], expected["titles"]), record


def test_qagn_predict_and_the_cpp_host_agree_with_the_table(predict, source, exported):
    rows = decoded(predict(source, "--explain", "--precision", "float32", status=1).out)
    assert_as_expected(rows)
    assert all(row["evidence"] for row in rows if "answer" in row)
    if not EMBED.exists():
        pytest.skip("the C++ host isn't built; run `make embed`")
    embedded = decoded(subprocess.run([EMBED, exported, source], capture_output=True).stdout)
    assert_as_expected(embedded)
    for theirs, ours in zip(embedded, rows, strict=True):
        assert abs(theirs.get("probability", 0) - ours.get("probability", 0)) < 1e-4, ours
        if ours.get("code") in ("wrong_type", "missing_query") and ours["id"] != "deep-json-text":
            assert theirs["error"] == ours["error"]


def test_an_unreadable_record_keeps_its_id_and_kept_fields(predict, write):
    lines = b'{"query": "\\ud800", "tag": ["x\\udc00", 1.50], "id": 1}\n{"query": "\xe9", "tag": "y", "id": 2}\n'
    rows = predict.rows(write("in.jsonl", lines + b'{"tag": "z", "id": 3, "query": "cu'), "--keep", "tag", status=1)
    assert [(row["id"], row["code"], row["tag"]) for row in rows] == [
        (1, "invalid_text", ["x\ufffd", 1.5]),
        (2, "not_utf8", "y"),
        (3, "invalid_json", "z"),
    ]


def test_the_arrays_that_pandas_nests_in_a_context_are_read():
    sentences = np.array([np.array(["A.", "B."]), np.array(["C."])], object)
    record = parse_objects(
        {"query": "r s", "context": {"title": np.array(["a", "c"]), "sentences": sentences}}, None, 1
    )
    assert (record.titles, record.supports) == (("a", "c"), ("A. B.", "C."))


@pytest.mark.parametrize(
    "fields",
    [
        {"golden_answers": ["a", 1999.0]},
        {"answers": [], "answer": "a", "answer_aliases": [1999]},
        {"answers": {"text": ["a", "1999"], "answer_start": [0, 9]}},
    ],
)
def test_the_published_forms_of_answers_are_read(fields):
    assert parse_record({"query": "r s"} | fields, None, 1).answers == ["a", "1999"]
