"""Files as people have them, and bad input, through the real command."""

import gzip
import json
import os
import shutil
import unicodedata

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from qagn.systems.saving import BUNDLED
from tests import generated
from tests.generated import jsonl

BOM = b"\xef\xbb\xbf"


def assert_close(rows, expected):
    assert [(row["id"], row["answer"]) for row in rows] == [(row["id"], row["answer"]) for row in expected]
    assert [row["probability"] for row in rows] == pytest.approx([row["probability"] for row in expected], abs=2e-5)


@pytest.fixture
def clean(predictor, examples):
    return [row.to_dict() for row in predictor.predict(examples)]


def test_every_form_of_a_file_gives_the_same_answers(predict, cli, write, examples, clean, tmp_path):
    lines = jsonl(examples)
    renamed = [{("question" if key == "query" else key): value for key, value in r.items()} for r in examples]
    forms = {
        "array.txt": json.dumps(examples),
        "indented.jsonl": json.dumps(examples, indent=2).replace("\n", "\r\n"),
        "two-arrays.json": BOM + json.dumps(examples[:2]).encode() + BOM + json.dumps(examples[2:]).encode(),
        "pretty-objects.json": "\n".join(json.dumps(record, indent=4) for record in examples),
        "no-extension": gzip.compress(lines),
        "array.json.gz": gzip.compress(json.dumps(examples).encode()),
        "members.gz": gzip.compress(jsonl(examples[:1])) + gzip.compress(jsonl(examples[1:])),
        "boms.jsonl": b"".join(BOM + jsonl([record]) for record in examples),
        "crlf.jsonl": lines.replace(b"\n", b"\r\n"),
        "cr.jsonl": lines.replace(b"\n", b"\r"),
        "blank.jsonl": b"\n \n" + lines.replace(b"\n", b"\n\t\n\n"),
        "unended.jsonl": lines.rstrip(),
        "ctrl-z.jsonl": lines + b"\x1a",
        "commas.jsonl": lines.replace(b"}\n", b"},\n"),
        "separator.jsonl": lines.replace(b". ", ".\u2028".encode()),
        "nul.jsonl": lines.replace(b". ", b".\\u0000"),
        "raw-nul-and-tab.jsonl": lines.replace(b". ", b".\0\t"),
        "hugging-face.jsonl": renamed,
        "extras.jsonl": [{"question": None, **r, "answers": None, "x": {"y": [float("nan")]}} for r in examples],
        "nfd.jsonl": unicodedata.normalize("NFD", lines.decode()),
        "my déjà vu/in put.jsonl": lines,
    }
    paths = [write(name, content) for name, content in forms.items()]
    table = pa.Table.from_pylist(renamed)
    pq.write_table(table, tmp_path / "table.parquet")
    (tmp_path / "parts").mkdir()
    pq.write_table(table[:2], tmp_path / "parts/0.parquet"), pq.write_table(table[2:], tmp_path / "parts/1.parquet")
    cli("build", paths[0], "-o", "store.h5")
    paths += ["table.parquet", "parts", "store.h5", "-"]
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert_close(predict.rows(*paths, stdin=gzip.compress(lines), env=environment), clean * len(paths))


def test_ids_and_answers_come_back_as_given(predict, write, examples):
    record = examples[0]
    ids = [7, 7, 2**70, "007", 1.5, None]
    spelled = [" PORTUGAL  ", "portugal", "Portuga\u0301l"]
    records = [record | {"id": value} for value in ids] + [{key: record[key] for key in record if key != "id"}]
    records += [record | {"candidates": ["Spain", name, "Spain"]} for name in spelled]
    records += [{"query": "inception x", "candidates": [1999], "supports": ["X was founded in 1999."]}]
    rows = predict.rows(write("in.jsonl", records))
    assert [row["id"] for row in rows[:7]] == [*ids, None]
    assert [row["answer"] for row in rows[7:]] == [*spelled, 1999]


def test_odd_records_are_answered(predict, write):
    records = [
        {
            "query": "performer tommy",
            "candidates": ["it", "the who", "of"],
            "supports": ["Tommy is by The Who. It sold."],
        },
        {"query": "country nowhere", "candidates": ["a", "b"], "supports": ["", " ", "..."]},
        {"query": "country", "candidates": ["a", "b"], "supports": None},
        {"query": "国 東京", "candidates": ["日本", "भारत"], "supports": ["東京は日本の首都です。", "مصر 😀"]},
        {"query": "country x", "candidates": ["___MASK1___", "___MASK12___"], "supports": ["X is in ___MASK1___ ."]},
        {
            "query": "interacts_with DB01171?",
            "candidates": ["DB1", "DB2"],
            "supports": ["DB01171 binds P1 , as DB2 does"],
        },
    ]
    rows = predict.rows(write("in.jsonl", records))
    assert all(row["answer"] in record["candidates"] for row, record in zip(rows, records, strict=True))


def test_the_real_masked_and_medhop_files_are_answered(predict, data):
    assert len(predict.rows(data / "wikihop/masked.jsonl", data / "wikihop/medhop.jsonl")) == 26


def test_each_bad_line_gets_an_error_row_and_the_rest_go_on(predict, write, examples, clean):
    bad = [
        (b'{"id": "b", "query": "a b", "supports": ["cut', "invalid_json"),
        (b'{"id": "b", "query": "a b", "supports": [', "invalid_json"),
        (b"plain words", "invalid_json"),
        (b"[1, 2]", "wrong_type"),
        (b'{"id": "b", "query": "a b", "candidates": "x"}', "wrong_type"),
        (b'{"id": "b", "query": "a b", "candidates": ["x", null]}', "wrong_type"),
        (b'{"id": "b", "query": "a b", "candidates": ["x"], "supports": [3]}', "wrong_type"),
        (b'{"id": "b", "candidates": ["x"]}', "missing_query"),
        (b'{"id": "b", "query": "a b", "candidates": []}', "no_candidates"),
        (b'{"id": "b", "query": "a \\ud83d", "candidates": ["x"]}', "invalid_text"),
        (b'{"id": "b", "query": "a caf\xe9", "candidates": ["x"]}', "not_utf8"),
        (b'{"id": "b", "x": ' + b"[" * 100_000 + b"]" * 100_000 + b"}", "too_deep"),
        (b'{"id": "b", "supports": ["' + b"a" * (33 << 20) + b'"]}', "too_large"),
        (json.dumps({"id": "b", "query": "a", "candidates": ["x"] * 100_001}).encode(), "too_large"),
        (
            json.dumps(
                {"id": "b", "query": "a", "candidates": ["x " * n for n in range(1, 999)], "supports": ["x " * 10**6]}
            ).encode(),
            "too_large",
        ),
    ]
    good = jsonl(examples[:1])
    write("in.jsonl", good + b"".join(line + b"\n" + good for line, _ in bad))
    rows = predict.rows("in.jsonl", status=1)
    assert_close(rows[::2], clean[:1] * (len(bad) + 1))
    expected = [("b" if line[:1] == b"{" else None, "in.jsonl", 2 * i + 2, code) for i, (line, code) in enumerate(bad)]
    assert [(row["id"], row["file"], row["line"], row["code"]) for row in rows[1::2]] == expected
    assert rows[9]["error"] == '"candidates" is a string; expected a list of strings'


def test_a_bad_element_of_an_array_names_its_line(predict, write, examples):
    rows = predict.rows(
        write("in.json", f'[\n{json.dumps(examples[0])},\n"x",\n{{"query": 1,}},\n{json.dumps(examples[1])}]'), status=1
    )
    assert [row.get("line") for row in rows] == [None, 3, 4, None]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"query": "a b"}\n'.encode("utf-16"), "UTF-16, not UTF-8"),
        (b"query,candidates\ncountry x,a\n", "not JSON"),
        (b"PK\x03\x04\x00\x00\n{", "not JSON"),
        (b"PAR1 cut", "Parquet file is cut off"),
    ],
)
def test_an_unreadable_file_gets_one_message(predict, write, content, message):
    result = predict(write("in.jsonl", content), status=2)
    assert result.out == b"" and len(result.err.splitlines()) == 1
    assert "in.jsonl" in result.err and message in result.err


def test_a_missing_file_is_found_before_any_work(predict, write, examples):
    result = predict(write("in.jsonl", examples), "gone.jsonl", status=2)
    assert (result.out, result.err) == (b"", "qagn-predict: gone.jsonl: no such file\n")


def test_rows_before_a_cut_are_kept(predict, write, tmp_path):
    records = generated.questions(300)
    result = predict(write("cut.gz", gzip.compress(jsonl(records))[:-2000]), status=2)
    assert "gzip data is cut off" in result.err and len(result.out.splitlines()) > 280

    result = predict(write("cut.json", json.dumps(records)[:-50]), "-o", "out.jsonl", status=2)
    assert "array is cut off" in result.err and not (tmp_path / "out.jsonl").exists()
    with open(result.err.split("299 rows are kept in ")[1].strip()) as kept:
        assert [json.loads(line)["id"] for line in kept] == [record["id"] for record in records[:299]]


def test_damaged_and_newer_models_get_one_message(predict, write, examples, exported, tmp_path):
    source = write("in.jsonl", examples)
    assert (
        "cut.pt: not a qagn model, or a damaged one"
        in predict(source, "--model", write("cut.pt", exported.read_bytes()[:9999]), status=2).err
    )
    folder = shutil.copytree(BUNDLED / "default", tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    for key, message in [("format_version", "format version 99"), ("columns", "reads node_colour")]:
        (folder / "config.json").write_text(json.dumps(config | {key: ["node_colour"] if key == "columns" else 99}))
        assert message in predict(source, "--model", folder, status=2).err
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "weights.safetensors").write_bytes(b"\x80\x04junk")
    assert "damaged" in predict(source, "--model", folder, status=2).err


def test_parquet_output_has_one_schema(predict, write, examples, clean, tmp_path):
    predict(write("a.jsonl", examples), "-o", "a.parquet", "--explain")
    predict(write("b.jsonl", [{"id": 5, "tag": [1]}]), "-o", "b.parquet", "--keep", "tag", status=1)
    answers, errors = pq.read_table(tmp_path / "a.parquet"), pq.read_table(tmp_path / "b.parquet")
    assert answers.schema == errors.schema
    assert answers["answer"].to_pylist() == [row["answer"] for row in clean]
    assert errors.select(["id", "code", "kept"]).to_pylist() == [
        {"id": "5", "code": "missing_query", "kept": [("tag", "[1]")]}
    ]
