import pytest

from qagn.errors import InputError
from qagn.evaluation.metrics import evaluate
from qagn.evaluation.outcomes import Pairing

LONG = (
    "The mill was built of stone from the quarry at the head of the valley, and was rebuilt twice after fires in it. "
)


def row(record_id, *passages):
    return {"id": record_id, "passages": [dict(zip(("document", "title", "text"), p, strict=True)) for p in passages]}


def test_each_form_of_label_is_matched_and_every_labelled_question_counts(write):
    paragraphs = [("Mill", "Old.", False), ("Mill", LONG * 3, True), ("Town", "A port .", True)]
    gold = [
        {"id": 1, "question": "Who?", "supporting_documents": [7, "b.md"]},
        {
            "id": 2,
            "question": "Who?",
            "context": [["A", ["x"]], ["B", ["y"]]],
            "supporting_facts": [["A", 0], ["A", 1], ["B", 0]],
        },
        {
            "id": 3,
            "question": "Who?",
            "paragraphs": [{"title": t, "paragraph_text": x, "is_supporting": s} for t, x, s in paragraphs],
        },
        {"id": 4, "question": "Who?", "supporting_documents": ["a"]},
        {"id": 5, "question": "Who?", "supporting_documents": ["a"]},
        {"id": 6, "question": "Who?", "supporting_documents": []},
    ]
    rows = [
        row(1, ("7", "", ""), ("7", "", ""), ("c.md", "", "")),
        row(2, ("0", "A", "other"), ("1", "", "y")),
        row(3, ("0", "Mill", "Old."), ("1", "Town", "A port."), ("2", "Mill", LONG * 2)),
        {"id": 4, "error": "no", "code": "no_supports"},
        row(6, ("a", "", "")),
    ]
    scores = evaluate(write("rows.jsonl", rows), write("gold.jsonl", gold))
    found = [(at["k"], at["count"], at["recall"], at["all"]) for at in scores["recall"]]
    assert found == [(1, 5, 1 / 5, 0), (2, 5, 2 / 5, 1 / 5), (3, 5, 2.5 / 5, 2 / 5)]
    assert len(scores["warnings"]) == 3


def test_rows_of_passages_are_refused_where_they_cannot_be_scored(write):
    rows, gold = (
        write("rows.jsonl", [row(1, ("a", "", ""))]),
        write("gold.jsonl", [{"id": 1, "query": "a b", "answer": 1}]),
    )
    with pytest.raises(InputError, match='no record has "supporting_documents"'):
        evaluate(rows, gold)
    with pytest.raises(InputError, match="passages, not answers"):
        Pairing(rows, gold)
    labelled = write("gold.jsonl", [{"id": 1, "query": "a b", "supporting_documents": ["a"]}])
    with pytest.raises(InputError, match=r'rows\.jsonl:1: the "passages"'):
        evaluate(write("rows.jsonl", [{"id": 1, "passages": ["a"]}]), labelled)
