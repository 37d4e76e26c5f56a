import pytest

from qagn.errors import InputError
from qagn.records.inputs import read_records

HEADER = "document_id,set,question,answer1,answer2,question_tokenized,answer1_tokenized,answer2_tokenized\r\n"
QUESTIONS = HEADER + 'a,train,Who?,Al.,Bo,Who ?,Al .,Bo\r\nb,valid,Why?,x,y,Why ?,"Cold , wet",\r\n'
SUMMARIES = 'document_id,set,summary,summary_tokenized\na,train,x,"Al , Bo ."\nb,valid,x,"Two\nlines ."\n'


def test_questions_are_joined_with_their_summaries_and_a_set_can_be_named(write):
    path, _ = write("qaps.csv", "\ufeff" + QUESTIONS), write("summaries.csv", SUMMARIES)
    both = [(r.id, r.line, r.query, r.answers, r.supports) for r in read_records(path)]
    assert both == [(0, 2, "Who ?", ["Al .", "Bo"], ("Al , Bo .",)), (1, 3, "Why ?", ["Cold , wet"], ("Two lines .",))]
    assert [record.id for record in read_records(f"{path}#valid")] == [1]


def test_missing_summaries_are_named(write):
    with pytest.raises(InputError, match=r"need its summaries\.csv"):
        list(read_records(write("qaps.csv", QUESTIONS)))


def test_training_never_mixes_the_sets_and_no_output_replaces_the_file(cli, write):
    write("qaps.csv", QUESTIONS), write("summaries.csv", SUMMARIES)
    assert "'qaps.csv#train'" in cli("train", "qaps.csv", "--valid", "qaps.csv#valid", "-o", "model", status=2).err
    (cli.folder / "qaps.csv").rename(cli.folder / "qaps")
    assert "also an input" in cli("build", "qaps#valid", "-o", "qaps", status=2).err
