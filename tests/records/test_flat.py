"""CSV in and out."""

import csv
import gzip
import io
import json
import random

import pytest

from qagn.errors import InputError
from qagn.records.cells import as_given, write_cells
from qagn.records.flat_output import write_flat
from qagn.records.inputs import read_records

TEXT = "Belém Tower is a fortress in Lisbon. Lisbon is the capital of Portugal."
CLEAN = f"id,query,candidates,context,answer\n007,country Belém Tower,Spain|Portugal,{TEXT},Portugal\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeffOur questions;;\r\n\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n").replace("query", " Query "),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("Spain|Portugal", '"[""Spain"", ""Portugal""]"').replace(TEXT, f'"[""{TEXT}""]"'),
        CLEAN.replace("Spain|Portugal", "\"['Spain', 'Portugal']\"").replace(TEXT, f"['{TEXT}']"),
        CLEAN.replace("Spain|Portugal", "['Spain' 'Portugal']") + ",,,,\n" + CLEAN.splitlines()[0],
        gzip.compress(CLEAN.encode()),
    ],
)
def test_a_table_as_programs_save_it_gives_the_same_record(write, content):
    (record,) = read_records(write("in.csv", content))
    assert (record.id, record.query, record.candidates) == ("007", "country Belém Tower", ("Spain", "Portugal"))
    assert " ".join(record.supports) == TEXT and record.answers == ["Portugal"]


def test_one_column_is_not_split_and_json_is_known_whatever_its_name(write):
    assert [r.query for r in read_records(write("a.csv", 'question\nWho, then?\n"A, b?"\n'))] == ["Who, then?", "A, b?"]
    assert [record.query for record in read_records(write("b.csv", [{"query": "r s"}]))] == ["r s"]
    with pytest.raises(InputError, match=r"c\.csv:1: no header that names a query or a question column"):
        list(read_records(write("c.csv", "name,built\nA,\n")))


def test_no_cell_starts_a_formula_and_every_cell_comes_back():
    draw = random.Random(0)
    texts = ["".join(draw.choices("=+-@' \t\r\n\",;1a", k=draw.randrange(1, 5))) for _ in range(3000)]
    for delimiter in ",;\t":
        write_cells([texts], file := io.BytesIO(), delimiter)
        (cells,) = csv.reader(io.StringIO(file.getvalue().decode(), newline=""), delimiter=delimiter)
        assert list(map(as_given, cells)) == texts
        assert all(cell[1:].replace(",", "").isdigit() for cell in cells if cell.lstrip()[:1] in tuple("=+-@"))


def test_each_retrieved_passage_takes_a_line():
    passage = {"document": "a.md", "title": "A", "text": "=1", "score": 0.5, "via": None}
    rows = [{"id": 1, "title": "mine", "passages": [passage] * 2}, {"id": 2, "passages": []}]
    write_flat(rows, ["title"], file := io.BytesIO(), ",", passages=True)
    assert file.getvalue().decode().splitlines() == [
        "id,input_title,rank,document,title,text,score,via,file,line,code,error",
        "1,mine,1,a.md,A,'=1,0.5,,,,,",
        "1,mine,2,a.md,A,'=1,0.5,,,,,",
        "2,,,,,,,,,,,",
    ]


def test_csv_goes_in_and_out_of_predict_and_is_scored(cli, write, tmp_path):
    more = "=1,country X,['=A'],X is in =A.,=A\nbad,country X, Y,a|b,text,a\n"
    cli("predict", write("in.csv", CLEAN + more), "--explain", "--keep", "answer", "-o", "out.csv", status=1)
    first, formula, bad = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8")))
    assert (first["id"], first["input_answer"], first["answer"]) == ("007", "Portugal", "Portugal")
    assert "capital of Portugal" in first["sentence"] and 0.5 < float(first["probability"]) <= 1
    assert (formula["id"], formula["answer"]) == ("'=1", "'=A")
    assert (bad["id"], bad["line"], bad["code"]) == ("bad", "4", "invalid_csv")
    scores = json.loads(cli("evaluate", "out.csv", "in.csv", "--json").out)
    assert (scores["right"], scores["count"]) == (2, 3) and scores["calibration_error"] is not None
