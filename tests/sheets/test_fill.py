import csv
import io
import json
import random

import pytest

from qagn.errors import QagnError
from qagn.sheets.fill import Fill
from qagn.sheets.queries import is_mentioned, query_of

# In each sheet, <this> is a blank and what fills it.
SHEETS = {
    "clean": "name,operator,built\nOrvale Mill,<Renn Brothers>,<1871>\nKalmo Mill,n/a,007\nZorn Mill,,\n",
    "Excel's": "\ufeffname;area;output\r\nOrvale Mill;1,5;<1200,5>\r\nDunn Mill;2,25;<-2,5>",
    "tabs": 'name\tnote\tbuilt\nOrvale Mill\t"Weird" one\t<1871>\nDunn Mill\t"two\nlines"\t<1888>\n',
    "title and empty rows": "Our mills,,\n,,\n\nname,note,built\n\nOrvale Mill,x,<1871>\n,,\nTotal,,\n",
    "title with a comma": "Mills, by age\nname,note,built\nOrvale Mill,x,<1871>\n",
    "labels above": "sep=;\nExported:;2024-05-02;\nname;note;built\nOrvale Mill;x;<1871>\n",
    "margin": ",,\n,name,built\n,Orvale Mill,<1871>\n",
    "pandas' index": ",name,built\n0,Orvale Mill,<1871>\n",
    "no corner": ",built\nOrvale Mill,<1871>\n",
    "unheaded notes": "name,code,built,\nOrvale Mill,1,<1871>,check\n",
    "all quoted": '"name","note","built"\n"Orvale Mill","a,""b""\n",<"1871">\n',
    "short rows": "name,note,built\rOrvale Mill<,,1871>\rKalmo Mill, x ,<1902>\r",
    "headings": "name,Head Miller ,headMiller,What is the built of {}?\n Orvale  Mill,<Ana Ruiz>,<Ana Ruiz>,<1871>\n",
    "spelling": "name,operator\nZorn Mill,Ostra Grain\nKalmo Mill,<Ostra Grain>\nOrvale Mill,<Renn Brothers>\n",
    "legal form": "name,operator\nZorn Mill,Renn Brothers Ltd\nOrvale Mill,<Renn Brothers Ltd>\n",
    "initials": "name,land\nZorn Mill,United Kingdom\nOrvale Mill,<United Kingdom>\n",
    "two firms": "name,operator\nA,Renn Brothers Ltd\nB,Renn Brothers Inc\nOrvale Mill,<Renn Brothers>\n",
    "units": "name,Wheel (kg),wheel (t)\nKalmo Mill,<1.5>,<90 kg>\n",
    "formulas": 'name,own,operator,output\nDunn Mill,=1+1,<"\'=HYPERLINK(""x""), b;c">,<-2.5>\n',
}


def without_answers(sheet):
    return "".join(part.partition("<")[0] for part in sheet.split(">"))


@pytest.mark.parametrize("sheet", SHEETS.values(), ids=SHEETS)
def test_blanks_are_filled_and_every_other_character_stays(fill, sheet):
    blank = without_answers(sheet.replace('<"1871">', '""'))
    assert fill(blank).decode() == sheet.replace("<", "").replace(">", "")


def test_filling_agrees_with_reading_and_writing_the_cells(fill):
    draw = random.Random(0)
    for delimiter in ",;\t" * 4:
        notes = ["".join(draw.choices('a ,;\t"\né', k=6)) + "z" for _ in range(8)]
        rows = [
            ["name", "note", "built", "more"],
            *(["Dunn Mill", note, draw.choice(["", "1"]), note] for note in notes),
        ]
        csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
        filled = csv.reader(io.StringIO(fill(text.getvalue()).decode(), newline=""), delimiter=delimiter)
        assert list(filled) == [[cell or "1888" for cell in row] for row in rows]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("name,built\nTromsø,\n".encode("cp1252"), {}, "not UTF-8"),
        ("name\tbuilt\nA\t\n".encode("utf-16-le"), {}, "not UTF-8"),
        (b"\xd0\xcf\x11\xe0", {}, "save it as .xlsx or CSV"),
        (b"PK\x03\x04 cut", {}, "damaged"),
        ("", {}, "no header"),
        ("name\nOrvale Mill\n", {}, "no header"),
        ("name,built\nSmith, John,\n", {}, "sheet.csv:2: more cells than the header"),
        ('name,built\n"Smith,\n', {}, "sheet.csv:2: .* never closed"),
        ("id,name,built\n001,Orvale Mill,\n", {}, "only numbers; .* --subject"),
        (
            ",Place,,Dates\nname,town,country,built\nA,,,\n",
            {},
            "sheet.csv:1: can't tell whether this row is the header",
        ),
        ("name,When was it built?\nA,\n", {}, r"B1, 'When was it built\?', .* put \{\}"),
        ("name,built\nA,\n", {"subject": "mill"}, "no column 'mill'; there are name, built"),
        ("name,built\nA,\n", {"output": "sheet.csv"}, "also an input"),
        ("name,built\nA,\n", {"evidence": "./sheet.csv"}, "also an input"),
        ("name,built\nA,\n", {"evidence": "out.csv"}, "the same file"),
        ("name,built\nA,\n", {"output": "out.xlsx"}, "can't write .xlsx"),
    ],
)
def test_a_sheet_that_cant_be_filled_gets_its_cause(write, monkeypatch, tmp_path, content, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(QagnError, match=message):
        Fill(source=write("sheet.csv", content), **{"output": "out.csv"} | options)


def test_options_choose_the_subject_the_columns_and_how_sure_to_be(fill):
    sheet = ",Place,,Dates\nid,Name,operator,built\n01,Orvale Mill,,\n"
    assert fill(sheet, subject="name", columns=["BUILT"]).endswith(b"01,Orvale Mill,,1871\n")
    assert fill(sheet, subject="name", min_probability=0.8).decode() == sheet
    assert fill("name,colour\nDunn Mill,\nZorn Mill,\n", guess=True).endswith(b"Dunn Mill,a guess\nZorn Mill,\n")


def test_a_query_is_asked_once_and_never_of_a_thing_that_no_document_mentions(fill, lookup):
    filled = fill("name,built\n" + "Dunn Mill,\nZorn Mill,\n" * 500 + "-,\nn/a,\n")
    assert filled.count(b"Dunn Mill,1888\n") == 500 and lookup.system.model.asked == ["built Dunn Mill"]
    for name in ["dunn mill", "The Dunn Mill Ltd", "Dunn Mill (Wales)", "Ruiz, Ana", "Ana María Ruiz", "The Who"]:
        assert is_mentioned(name, lookup.corpus), name
    assert query_of("{} opened when?", "acme") == ("question", "Acme opened when?")


def test_placeholders_and_a_closing_total_are_no_things(write, tmp_path):
    sheet = write("sheet.csv", "firm,founded\nTotal,\n?,\nN/A,\nSubtotal,\nAcme,\nTotal:,\n,\n")
    assert Fill(source=sheet, output=tmp_path / "out.csv").blanks == [(1, 1, "Total"), (5, 1, "Acme")]


def test_a_stopped_fill_goes_on_where_it_was(write, lookup, tmp_path):
    source = write("sheet.csv", "name,built,code\nOrvale Mill,,\nKalmo Mill,,\nDunn Mill,,x\n")
    system, job = lookup.system.model, Fill(source=source, output=tmp_path / "out.csv")
    system.stop_at = "built Dunn Mill"
    with pytest.raises(KeyboardInterrupt):
        job.run(lookup)
    assert not job.output.exists()
    system.asked, system.stop_at = [], None
    assert job.run(lookup) == {"filled": 4, "silent": 1} and system.asked == ["built Dunn Mill"]
    assert job.output.read_text() == "name,built,code\nOrvale Mill,1871,\nKalmo Mill,1902,007\nDunn Mill,1888,x\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "sheet.csv"]


def test_the_evidence_lists_every_blank(fill, tmp_path):
    sheet = "Mills\nname;area;operator;code\nDunn Mill;1,5;;1\nOrvale Mill;2;x;\n=Zorn;3;x;\n"
    fill(sheet, evidence=tmp_path / "evidence.csv")
    header, filled, silent, unknown = csv.reader((tmp_path / "evidence.csv").read_text().splitlines(), delimiter=";")
    assert header == ["cell", "subject", "column", "answer", "probability", "basis", "sentence", "document", "note"]
    assert filled[:6] == ["C3", "Dunn Mill", "operator", '\'=HYPERLINK("x"), b;c', "0,750000", "stated"]
    assert filled[6].startswith("operator: =HYPERLINK") and filled[7] == "D.md"
    assert silent[:6] == ["D4", "Orvale Mill", "code", "", "0,900000", "none"]
    assert unknown[1] == "'=Zorn" and "don't mention" in unknown[8]


def test_the_command_counts_the_blanks_and_goes_on_past_a_failed_one(cli, write, lookup_files, tmp_path):
    write("sheet.tsv", "name\tbuilt\tcode\tbroken\nOrvale Mill\t\t\t\nZorn Mill\t\t1\t1\n")
    options = [f"--{name}={value}" for name, value in lookup_files.items()]
    result = cli("fill", "sheet.tsv", "-o", "-", "--evidence", "evidence.jsonl", *options, status=1)
    assert result.out.splitlines()[1] == b"Orvale Mill\t1871\t\t" and "sheet.tsv:2: it is too large" in result.err
    assert (
        "filled 1 of 4 blanks; 1 with no answer; 1 of things that the documents don't mention; 1 failed" in result.err
    )
    assert json.loads((tmp_path / "evidence.jsonl").read_text().splitlines()[2])["note"] == "it is too large"
