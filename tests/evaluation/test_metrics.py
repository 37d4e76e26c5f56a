import math

import pytest
from scipy.stats import binomtest

from qagn.errors import InputError
from qagn.evaluation.intervals import mcnemar, wilson_interval
from qagn.evaluation.metrics import evaluate

GOLD = [{"id": i, "query": f"{r} s", "candidates": ["a", "b", "c"], "answer": "A"} for i, r in enumerate("xxxyy")]


def row(number, **probabilities):
    ranking = [{"candidate": name, "probability": p} for name, p in probabilities.items()]
    return {
        "id": number,
        "answer": ranking[0]["candidate"],
        "probability": ranking[0]["probability"],
        "ranking": ranking,
    }


ROWS = [
    row(2, c=0.55, b=0.3, a=0.15),
    row(0, a=0.92, b=0.05, c=0.03) | {"seen_in_training": True},
    row(1, b=0.52, a=0.4, c=0.08),
    {"id": 3, "error": "broken"},
]


def test_missing_and_failed_questions_count_as_wrong(write):
    scores = evaluate(write("rows", ROWS), write("gold", GOLD))
    assert [scores[key] for key in ("count", "accuracy", "top2", "top5", "unanswered")] == [5, 0.2, 0.4, 0.6, 2]
    assert scores["nll"] == pytest.approx(-math.log(0.15 * 0.92 * 0.4) / 3)
    assert scores["calibration_error"] == pytest.approx((0.08 + 0.55 + 0.52) / 3)
    assert [(c["coverage"], c["accuracy"]) for c in scores["coverage"] if c["threshold"] == 0.9] == [(0.2, 1)]
    assert {relation: group["accuracy"] for relation, group in scores["relations"].items()} == {"x": 1 / 3, "y": 0}


def test_the_report_leads_with_the_unseen_questions(cli, write):
    first = cli("evaluate", write("rows", ROWS), write("gold", GOLD)).out.decode().splitlines()[0]
    assert "not seen in training" in first and "0.0%" in first and "n = 4" in first


def test_records_without_ids_pair_in_order(write):
    gold = [record | {"id": None, "answer": answer} for record, answer in zip(GOLD, "ab", strict=False)]
    assert evaluate(write("rows", [row(None, a=1), row(None, b=1)]), write("gold", gold))["accuracy"] == 1


def test_predictions_for_another_file_are_called_out(write):
    with pytest.raises(InputError, match="for another file"):
        evaluate(write("rows", [row("z", a=1)]), write("gold", GOLD))
    with pytest.raises(InputError, match="the predictions come first"):
        evaluate(write("questions", [GOLD[0] | {"supports": []}]), write("gold", GOLD))
    warnings = evaluate(write("rows", [row(0, z=1), row("z", a=1)]), write("gold", GOLD))["warnings"]
    assert sum("for another file" in warning for warning in warnings) == 2


def test_intervals_agree_with_scipy():
    for right, count in [(0, 5), (121, 186), (9, 9)]:
        assert wilson_interval(right, count) == pytest.approx(
            tuple(binomtest(right, count).proportion_ci(method="wilson")), abs=1e-6
        )
    assert mcnemar([True] * 6, [False] * 5 + [True]) == (5, 0, pytest.approx(1 / 16))


def test_hdegraphs_published_score_is_reproduced(data):
    assert evaluate(data / "wikihop/valid-hdegraph.json", data / "wikihop/valid.jsonl")["accuracy"] == 121 / 186
