"""Each question is scored against its own row, or the files are refused."""

import json

import pytest

from qagn.errors import InputError
from qagn.evaluation.metrics import evaluate
from tests.generated import jsonl


def question(record_id, answer):
    return {"id": record_id, "query": f"r {answer}", "candidates": [answer, "other"], "answer": answer}


def row(record_id, answer):
    return {"id": record_id, "answer": answer, "ranking": [{"candidate": answer, "probability": 1}]}


def test_the_one_spelling_that_a_row_gives_is_right_for_any_that_folds_alike(cli, write):
    record = {"query": "country Lima", "candidates": ["Perú", "Peru", "Chile"], "supports": ["Lima is in Perú."]}
    write("gold", [record | {"id": gold, "answer": gold} for gold in record["candidates"]])
    cli("predict", "gold", "-o", "rows")
    scores = json.loads(cli("evaluate", "rows", "gold", "--json").out)
    assert scores["accuracy"] == 2 / 3 and not scores["warnings"]


def test_a_number_and_a_string_are_two_ids(cli, write):
    gold = write("gold", [question(1, "a"), question("1", "b")])
    scores = json.loads(cli("evaluate", write("rows", [row("1", "b"), row(1, "a")]), gold, "--json").out)
    assert scores["accuracy"] == 1 and not scores["warnings"]
    assert evaluate(write("parquet-like", [row("1", "a"), row("1", "b")]), gold)["accuracy"] == 1
    assert 'the ids 1 and "1" would be one key' in cli("predict", gold, "--format", "wikihop", status=2).err


def test_ids_that_a_format_made_text_still_pair(write):
    gold = write("gold", [question(1, "a"), question([2, True], "b")])
    assert evaluate(write("rows", [{"[2,true]": "b", "1": "a"}]), gold)["accuracy"] == 1


def test_repeated_ids_pair_in_order_with_a_warning(cli, write):
    gold, rows = [question(7, "a"), question(7, "b")], [row(7, "a"), row(7, "b")]
    result = cli("evaluate", write("rows", rows), write("gold", gold))
    assert b"100.0%" in result.out and "2 records share an id" in result.err
    assert "gold:1: the id 7 repeats" in cli("evaluate", write("rows", rows[::-1]), "gold", status=2).err


def test_unreadable_lines_have_no_id_but_leave_the_order_free(write):
    gold = write("gold", b"junk\n" * 2 + jsonl([question(1, "a"), question(2, "b")]))
    rows = [row(2, "b"), row(1, "a"), *[{"id": None, "error": "not valid JSON"}] * 2]
    assert evaluate(write("rows", rows), gold)["accuracy"] == 0.5


@pytest.mark.parametrize(
    ("ids", "rows", "cause"),
    [
        ([None, None], [row(None, "b"), row(None, "a")], "answers another question"),
        ([7, 7], [{"id": 7, "answer": x, "query": f"r {x}"} for x in "ba"], "answers another question"),
        ([7, 7, 8], [{"id": i, "answer": x} for i, x in zip([8, 7, 7], "cba", strict=True)], "in another order"),
        ([7, 7], [{"7": "b"}], "fewer rows"),
        ([1, "1"], [row("1", "b")], "fewer rows"),
    ],
)
def test_rows_that_order_would_pair_wrongly_are_refused(write, ids, rows, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(write("rows", rows), write("gold", list(map(question, ids, "abc"))))


@pytest.mark.parametrize("probability", [-0.1, 7, "1", None])
def test_an_impossible_probability_is_refused(write, probability):
    rows = [{"id": 1, "answer": "a", "ranking": [{"candidate": "a", "probability": probability}]}]
    with pytest.raises(InputError, match='"ranking" of 1'):
        evaluate(write("rows", rows), write("gold", [question(1, "a")]))
