import csv
import io
import random

import pytest

from qagn.corpus.facts import read_facts
from qagn.errors import InputError
from qagn.records.tables import read_table

HEADER = "subject\trelation\tobject\n"


@pytest.mark.parametrize("delimiter", "\t,;")
def test_whatever_a_spreadsheet_writes_is_read_back(write, delimiter):
    generator = random.Random(0)
    rows = [["x" + "".join(generator.choices('ab ",;\n', k=4)) for _ in range(4)] for _ in range(500)]
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter)
    writer.writerows([['a "note",\nwrapped; here', "a", "b", "c"], *rows])
    found = [cells for _, cells in read_table(write("table", text.getvalue()), ["a", "b", "c"])]
    assert found == [[" ".join(cell.split()) for cell in row[1:]] for row in rows]


def test_quotes_that_are_part_of_names_join_no_rows(write):
    rows = [["a", "r", '"Heroes'], ["b", "r", '12"'], ['"Weird Al" Yankovic', "r", "c"], ['"Open', "r", "d"]]
    rows += [["e", "r", "f"], ['7"', "r", "g"], ["h", "r", '"Last']]
    assert list(map(list, read_facts(write("facts.tsv", HEADER + "\n".join(map("\t".join, rows)))))) == rows


def test_a_wrapped_cell_is_one_name_and_a_header_alone_is_refused(predict, write):
    write("corpus.jsonl", [{"title": "Ann", "text": "Ann is a poet from North Way."}])
    arguments = [write("in.jsonl", [{"query": "country Ann"}]), "--corpus", "corpus.jsonl", "--facts", "facts.tsv"]
    write("facts.tsv", HEADER + 'Bo\tcountry\t"North\nWay"\n')
    assert predict.rows(*arguments)[0]["answer"] == "North Way"
    write("facts.tsv", HEADER)
    assert "no facts" in predict(*arguments, status=2).err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "\t\t\n", "facts: the table has a header but no facts"),
        (HEADER + 'a\tr\t"b\tand\nc"\nd\t\te\n', "facts:4: the relation is empty"),
        ('subject,relation,object\na,r,"b\nc,r,d\n', "facts:2: not valid CSV: a quote opens a cell"),
        ("\nsubject,relation,object,Object\na,r,b,c\n", "facts:2: the header names two columns object"),
    ],
)
def test_a_bad_table_is_refused_with_its_line_and_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        read_facts(write("facts", text))
