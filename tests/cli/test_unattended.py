import json
import subprocess
import sys

import pytest


def test_kept_fields_are_copied_unchanged_to_answers_and_errors(predict, write):
    kept = '"price": 1.10, "big": 123456789012345678901234567890, "meta": {"é": [null]}, "answer": "gold"'
    source = write("in.jsonl", f'{{"query": "a b", "candidates": ["x"], {kept}}}\n{{{kept}}}\n')
    options = [part for field in ("price", "big", "meta", "answer", "absent") for part in ("--keep", field)]
    answered, failed = predict(source, *options, status=1).out.decode().splitlines()
    expected = '"price":1.10,"big":123456789012345678901234567890,"meta":{"é":[null]},"input_answer":"gold"}'
    assert answered.endswith(expected) and failed.endswith(expected) and json.loads(answered)["answer"] == "x"


@pytest.mark.parametrize(("budget", "status"), [("2", 0), ("1", 2), ("0.2%", 0), ("0.1%", 2)])
def test_max_errors(predict, write, tmp_path, budget, status):
    source = write("in.jsonl", [{}, {}] + [{"query": "a b", "candidates": ["x"]}] * 998)
    predict(source, "--max-errors", budget, "-o", "out.jsonl", "--summary", "summary.json", status=status)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (tmp_path / "out.jsonl").exists() == summary["finished"] == (summary["records"] == 1000) == (status == 0)


def test_the_summary_counts_what_happened(predict, write, examples, tmp_path):
    records = [
        examples[0],
        examples[0] | {"query": "country zzz"},
        examples[0] | {"candidates": ["zzz"]},
        examples[1],
        {},
    ]
    rows = predict.rows(write("in.jsonl", records), "--summary", "summary.json", "--device", "cpu", status=1)
    summary = json.loads((tmp_path / "summary.json").read_text())
    expected = {
        "records": 5,
        "answered": 4,
        "errors_by_code": {"missing_query": 1},
        "model": "default",
        "device": "cpu",
    }
    expected |= {"no_subject_share": 0.25, "no_candidate_mentioned_share": 0.25, "finished": True}
    assert summary.items() >= expected.items() and summary["records_per_second"] > 0
    assert summary["mean_probability"] == pytest.approx(sum(row["probability"] for row in rows[:4]) / 4)


def test_the_summary_is_written_when_the_job_cannot_start(predict, tmp_path):
    predict("gone.jsonl", "--summary", "summary.json", status=2)
    assert json.loads((tmp_path / "summary.json").read_text())["failure"] == "gone.jsonl: no such file"


def test_empty_input_is_reported(predict, write, tmp_path):
    assert "no records" in predict(write("in.jsonl", "\n"), write("in.json", "[]"), "-", "-o", "out.jsonl").err
    assert (tmp_path / "out.jsonl").read_bytes() == b""


def test_wikihop_format_round_trips_through_evaluate(predict, predictor, cli, write, examples, tmp_path):
    examples = [
        record | {"answer": row.answer} for record, row in zip(examples, predictor.predict(examples), strict=True)
    ]
    gold = write("in.jsonl", [*examples, {"id": 9, "query": "a b", "answer": "x"}])
    assert "in.jsonl:7:" in predict(gold, "--format", "wikihop", "-o", "out.json", status=1).err
    assert json.loads((tmp_path / "out.json").read_text()) == {record["id"]: record["answer"] for record in examples}
    scores = json.loads(cli("evaluate", "out.json", gold, "--json").out)
    assert (scores["count"], scores["accuracy"], scores["top2"]) == (7, 6 / 7, None)


def test_wikihop_format_refuses_missing_and_repeated_ids(predict, write, examples):
    repeated = write("in.jsonl", [examples[0], examples[0]])
    assert "in.jsonl:2: the id 'tower' is repeated" in predict(repeated, "--format", "wikihop", status=2).err
    result = predict("-", "--format", "wikihop", stdin=b'{"query": "a b", "candidates": ["x"]}', status=2)
    assert 'has no "id"' in result.err and result.out == b""


def test_help_loads_no_heavy_library():
    program = "import sys, qagn.cli.main as m\ntry: m.run(['--help'])\nfinally: print(*sys.modules, file=sys.stderr)"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "predict" in result.stdout and not {"torch", "numba", "numpy", "h5py"} & set(result.stderr.split())
