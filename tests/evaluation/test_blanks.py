"""A blank is right where the documents are silent, and wrong elsewhere."""

import json
import random

import numpy as np
import pytest

from qagn.errors import InputError
from qagn.evaluation.intervals import f1_interval
from qagn.evaluation.metrics import evaluate, threshold_for
from qagn.evaluation.outcomes import Outcome

# The gold fields, and the row's.
CASES = [
    ({"answers": ["The Hague", "Den Haag"]}, {"answer": "hague", "basis": "stated", "probability": 0.95}),
    ({"answer": "Lyon"}, {"answer": "Turin", "basis": "inferred", "probability": 0.6}),
    ({"answer": "Lyon"}, {"answer": None, "basis": "none", "probability": 0.99}),
    ({"answer": "Oslo"}, {"answer": "Oslo", "basis": "stated", "probability": 0.7}),
    ({"answer": None}, {"answer": None, "basis": "none", "probability": 0.9}),
    ({"answers": {"text": []}}, {"answer": None, "basis": "none", "probability": 0.8}),
    ({"answers": []}, {"answer": "Rome", "basis": "stated", "probability": 0.5}),
    ({"answers": []}, {"error": "broken"}),
    ({"answer": "Bern"}, {"error": "broken"}),
    ({}, {"answer": None, "basis": "none", "probability": 0.8}),
]


@pytest.fixture
def files(write, monkeypatch):
    monkeypatch.setenv("PATH", "")  # METEOR's Java takes seconds to start
    gold = [{"id": number, "query": "city Ann"} | fields for number, (fields, _) in enumerate(CASES)]
    return write("rows", [{"id": number} | row for number, (_, row) in enumerate(CASES)]), write("gold", gold)


def test_blanks_are_scored_and_are_no_errors(files):
    scores = evaluate(*files)
    assert (scores["count"], scores["right"], scores["unanswered"]) == (10, 4, 3)
    assert [scores["blanks"][key] for key in ("count", "right", "gold")] == [3, 2, 4]
    assert [scores["answers"][key] for key in ("precision", "recall", "f1")] == [2 / 4, 2 / 5, 4 / 9]
    by_basis = {basis: (group["right"], group["count"]) for basis, group in scores["bases"].items()}
    assert by_basis == {"stated": (2, 3), "none": (2, 3), "inferred": (0, 1)}
    assert scores["text"]["exact_match"] == scores["text"]["f1"] == 0.4
    assert [(c["count"], c["accuracy"]) for c in scores["coverage"] if c["threshold"] == 0.9] == [(1, 1)]
    assert "2 questions have an error row, and count as wrong" in scores["warnings"]


def test_the_command_prints_blanks_and_the_threshold_for_a_precision(cli, files):
    printed = cli("evaluate", *files, "--precision", 0.9).out.decode()
    assert "2 right of 3 given and 4 due" in printed and "recall 40.00 (11.8 to 76.9), F1 44.44 (" in printed
    assert "--min-probability 0.7 answers 20.0% of the questions, with precision 100.0% (95% interval 34.2%" in printed


def test_the_threshold_is_the_lowest_that_a_search_of_all_finds():
    draw = random.Random(0)
    for _ in range(200):
        rows = [(draw.randrange(8) / 8, draw.random() < 0.7) for _ in range(draw.randrange(1, 14))]
        outcomes = [Outcome("r", ("a",), right, True, probability=p) for p, right in rows]
        aim = draw.choice([0.5, 0.7, 0.9, 1])
        reached = [least for least, _ in rows if np.mean([right for p, right in rows if p >= least]) >= aim]
        found = threshold_for(aim, [*outcomes, Outcome("r", right=True, probability=0.5, silent=True, blank=True)])
        assert found["threshold"] == min(reached, default=None)
        assert found["count"] == sum(p >= min(reached, default=2) for p, _ in rows)


def test_the_interval_of_f1_covers_the_truth_95_times_in_100():
    shares = np.array([0.45, 0.1, 0.1, 0.15, 0.2])  # right, wrong, missed, answered in silence, rightly blank
    truth, covered = 0.9 / (0.9 + 0.2 + 0.25), []
    for right, wrong, missed, extra, _ in np.random.default_rng(1).multinomial(80, shares, 200).tolist():
        low, high = f1_interval(right, right + wrong + extra, right + wrong + missed, right + wrong)
        covered.append(low <= truth <= high)
    assert 0.91 <= np.mean(covered) <= 0.99


def test_a_file_of_only_silence_is_scored_and_one_with_no_answer_field_is_refused(write):
    rows = write("rows", [{"a": None}])
    scores = evaluate(rows, write("gold", [{"id": "a", "query": "r s", "answer": None}]))
    assert scores["accuracy"] == 1 and scores["answers"]["f1"] is None and "unlabelled" in scores["warnings"][0]
    with pytest.raises(InputError, match='no record has an "answer"'):
        evaluate(rows, write("gold", [{"id": "a", "query": "r s"}]))


def test_compare_gives_both_scores_a_paired_test_and_the_differences(cli, write):
    gold = write("gold", [{"id": n, "query": f"r s{n}", "answer": "Ann Lee" if n else None} for n in range(9)])
    write("a", [{"id": n, "answer": "Bo" if n < 8 else "ann lee"} for n in range(9)])
    write("b", [{"id": n, "answer": [None, "Ann", "Ann Lee"][min(n, 2)], "probability": 0.5} for n in range(9)][::-1])
    result = json.loads(cli("compare", "a", "b", "-", "--json", stdin=gold.read_bytes()).out)
    assert (result["a"]["right"], result["b"]["right"], result["only_a"], result["only_b"]) == (1, 8, 0, 7)
    assert result["p"] == pytest.approx(2 / 2**7) and result["f1_gain"] == pytest.approx((7 + 2 / 3) / 9)
    assert [each["id"] for each in result["differences"]] == list(range(8))
    printed = cli("compare", "a", "b", "gold", "--show", 2).out.decode()
    assert "B is better" in printed and "A: Bo   B: (blank) (0.50)   gold: (blank)" in printed
    assert "and 5 more" in printed and "Both are wrong, in different ways: 1" in printed
