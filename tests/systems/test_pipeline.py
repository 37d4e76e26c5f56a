import json

import pytest

SILENT = {"query": "country Orvale Mill", "candidates": ["Spain", "Portugal"], "supports": ["Oats are a cereal."]}


def test_a_guess_is_named_and_can_be_withheld(predict, write, examples, tmp_path):
    source = write("in.jsonl", [examples[0], SILENT])
    read, guessed = predict.rows(source, "--explain")
    assert read["basis"] in ("stated", "inferred") and (guessed["basis"], guessed["evidence"]) == ("guessed", [])
    assert read["evidence"][-1]["sentence"] in examples[0]["supports"][read["evidence"][-1]["support"]]

    same, blank = predict.rows(source, "--no-guess", "--summary", "summary.json")
    assert same["answer"] == "Portugal" and list(blank) == ["id", "answer", "probability", "basis", "ranking"]
    assert (blank["answer"], blank["basis"], blank["ranking"]) == (None, "none", guessed["ranking"])
    assert blank["probability"] == pytest.approx(1, abs=1e-4)
    assert json.loads((tmp_path / "summary.json").read_text())["answers_by_basis"] == {same["basis"]: 1, "none": 1}


def test_an_answer_below_the_least_probability_is_withheld(predictor, examples):
    probability = next(predictor.predict(examples[:1])).probability
    kept, withheld = (next(predictor.predict(examples[:1], min_probability=probability + d)) for d in (0, 1e-6))
    assert (kept.answer, withheld.answer, withheld.basis) == ("Portugal", None, "none")


def test_evidence_has_the_sentence_that_holds_it(predictor):
    record = SILENT | {"supports": ["Orvale Mill is a mill. Dr. Renn built it in Portugal. It is shut."]}
    (row,) = predictor.predict([record | {"candidates": ["Portugal"]}], explain=True)
    assert [span.sentence for span in row.evidence] == ["Orvale Mill is a mill.", "Dr. Renn built it in Portugal."]
