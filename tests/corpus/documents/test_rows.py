import gzip
import json

import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest

from qagn.corpus.documents import Passage, read_passages
from qagn.errors import InputError


def passages_of(corpus):
    return list(read_passages(corpus, pytest.fail))


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"title": " Dock\n9 ", "text": "It is deep."}, ("1", "Dock 9", "It is deep.")),
        ({"_id": "d7", "title": "", "text": "It is deep.", "metadata": {}}, ("d7", "", "It is deep.")),
        ({"id": 0, "contents": '"Dock ""9"""\nIt is deep.'}, ("0", 'Dock "9"', "It is deep.")),
        ({"id": "a", "contents": "Dock 9\nIt is deep."}, ("a", "Dock 9", "It is deep.")),
        ({"id": "a", "contents": "It is deep.\nIt is wide."}, ("a", "", "It is deep.\nIt is wide.")),
        ({"id": "a", "title": "Dock", "contents": "Dock\nIt is deep."}, ("a", "Dock", "It is deep.")),
        ({"idx": 4, "title": 1984, "text": ["It is deep.", " It is wide."]}, ("4", "1984", "It is deep. It is wide.")),
        ({"page_content": "It is deep.", "metadata": {"title": "Dock"}}, ("1", "Dock", "It is deep.")),
        ({"Dock": ["It is deep."]}, ("Dock", "Dock", "It is deep.")),
        ({"d7": {"title": "Dock", "text": "It is deep."}}, ("d7", "Dock", "It is deep.")),
    ],
)
def test_reads_the_layouts_of_other_tools(tmp_path, row, expected):
    (path := tmp_path / "corpus.jsonl").write_text(json.dumps(row) + "\n")
    assert passages_of(path) == [Passage(*expected, 0)]


@pytest.mark.parametrize("separator", [None, "\n"])
def test_passages_that_share_a_title_are_all_kept_and_told_apart(tmp_path, separator):
    rows = [{"title": "Dock", "text": "It is deep."}, {"title": "Dock", "text": "It is wide."}]
    content = separator.join(map(json.dumps, rows)) if separator else json.dumps(rows)
    (path := tmp_path / "corpus.json.gz").write_bytes(gzip.compress(content.encode()))
    assert passages_of(path) == [Passage("1", "Dock", "It is deep.", 0), Passage("2", "Dock", "It is wide.", 0)]


def test_a_bad_line_is_named_and_the_rest_are_read(read):
    lines = [
        b'{"text": "a"}',
        b'{"text": "\xe9"}',
        b'{"words": "b"}',
        b'{"text": " "}',
        b'{"text": 3}',
        b'{"text": "c"}',
    ]
    passages, skipped = read({"a.jsonl": b"\n".join(lines)})
    assert [(passage.document, passage.text) for passage in passages] == [("a.jsonl:1", "a"), ("a.jsonl:6", "c")]
    assert skipped == [
        "a.jsonl:2: byte 0xE9 is not UTF-8; save the file as UTF-8",
        'a.jsonl:3: the document has no "text"; its fields are: words',
        "a.jsonl:4: the document's text is empty",
        'a.jsonl:5: "text" is not a string',
    ]


def test_only_a_row_longer_than_retrieval_corpora_have_is_split():
    sentence = "The crane lifts nine tonnes of grain at a time. "
    whole, *parts = passages_of([{"id": "a", "text": sentence * 49}, {"id": "b", "title": "B", "text": sentence * 60}])
    assert whole.text == sentence * 49
    assert parts == [Passage("b", "B", (sentence * 20).strip(), place) for place in range(3)]


COLUMNS = {"id": ["a", "b"], "title": ["Dock", None], "text": ["It is deep.", "It is wide."]}


@pytest.mark.parametrize("make", [dict, pandas.DataFrame, polars.DataFrame, pyarrow.table])
def test_reads_frames(make):
    assert passages_of(make(COLUMNS)) == [Passage("a", "Dock", "It is deep.", 0), Passage("b", "", "It is wide.", 0)]


def test_reads_parquet_alone_and_in_a_folder(tmp_path):
    pyarrow.parquet.write_table(pyarrow.table(COLUMNS), tmp_path / "part-0.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert passages_of(tmp_path) == passages_of(tmp_path / "part-0.parquet") == passages_of(COLUMNS)


def test_reads_a_list_of_strings_and_dicts():
    skipped = []
    passages = list(read_passages(["It is deep \ud83d.", None, {"title": "Dock", "text": "Wide."}], skipped.append))
    assert passages == [Passage("0", "", "It is deep ?.", 0), Passage("2", "Dock", "Wide.", 0)]
    assert skipped == ['document 1: expected an object with a "text", or a string']


def test_refuses_what_is_no_corpus(tmp_path):
    with pytest.raises(InputError, match="expected a path, a list or a DataFrame"):
        passages_of(7)
    with pytest.raises(InputError, match="no such file"):
        passages_of(tmp_path / "missing.md")
