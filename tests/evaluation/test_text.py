import json
import os

import pytest

from qagn.evaluation.text import exact_match, f1, overlap_scores, score_interval
from qagn.records.inputs import read_records


def test_exact_match_and_f1_ignore_case_punctuation_and_articles():
    assert exact_match("The Who!", ["x", "who"]) and not exact_match("Who", ["whom"])
    assert f1("a red, red fox", ["dog", "red hen"]) == pytest.approx(2 * (1 / 3) * (1 / 2) / (1 / 3 + 1 / 2))
    assert f1("no", ["no doubt"]) == 0 and f1("No.", ["no"]) == 1


def test_a_few_perfect_scores_leave_doubt():
    assert score_interval([1.0, 1.0]) == pytest.approx((0.342, 1), abs=0.001)
    assert score_interval([0.0, 0.0]) == pytest.approx((0, 0.658), abs=0.001)


def test_a_third_partys_predictions_get_their_known_scores(data):
    answers = (data / "narrativeqa/noic-test-predictions.txt").read_text("utf-8").splitlines()
    references = [record.answers for record in read_records(data / "narrativeqa/qaps.csv#test")]
    scores = overlap_scores(answers, references, meteor=False)
    found = [100 * scores[name] for name in ("bleu1", "bleu4", "rouge_l", "cider")]
    assert found == pytest.approx([44.31, 21.65, 48.75, 168.45], abs=0.005)


@pytest.mark.parametrize(
    "java", ["exit 1", '[ "$1" = -version ]', "while read -r line; do echo Error; echo; done", None]
)
def test_a_java_that_fails_costs_only_meteor_and_intervals_stay_in_range(cli, write, tmp_path, java):
    if java:
        write("bin/java", f"#!/bin/sh\n{java}\n").chmod(0o755)
    write("gold", [{"id": number, "question": "Who?", "golden_answers": ["Ann Lee"]} for number in range(2)])
    write("rows", [{"id": 0, "answer": "Ann Lee"}, {"id": 1, "answer": "Bo"}])
    result = cli("evaluate", "rows", "gold", "--json", env=os.environ | {"PATH": str(tmp_path / "bin")})
    scores = json.loads(result.out)
    assert "METEOR needs" in result.err and scores["overlap"]["meteor"] is None
    assert scores["text"]["f1"] == 0.5 and scores["text"]["f1_interval"] == scores["overlap"]["rouge_l_interval"] == [
        0,
        1,
    ]
