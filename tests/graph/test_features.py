import numpy as np
import pytest

from qagn import _core
from recipes.features import page
from tests import plain
from tests.conftest import ROOT

RECORD = {
    "query": "country Orvale Mill",
    "candidates": ["Portugal", "Spain", "New Spain", "1871"],
    "supports": [
        "Orvale Mill is a mill in Velmor. It was built in 1871.",
        "Velmor is a town in the country of Portugal. It lies on the Sable River.",
        "Sable River is a river (once claimed by New Spain).",
        "Oats are a cereal.",
    ],
}
# Nodes: Orvale Mill, It, 1871; Portugal; New Spain, Spain. Names: the four candidates, then the subject.
HALF, THIRD = 1 / 2, 1 / 3
EXPECTED = {
    "support_features": {
        "is_home": [1, 0, 0, 0],
        "one_hop": [0, 1, 0, 0],
        "two_hops": [0, 0, 1, 0],
        "first_link_in_opening": [0, 1, 1, 0],
        "first_link_early": [0, 25 / 31, 25 / 31, 0],
        "mentions_subject": [1, 0, 0, 0],
        "topic_kind": [HALF, HALF, HALF, HALF],
        "length": [14 / 114, 17 / 117, 13 / 113, 5 / 105],
        "entities": [1 / 5, 1 / 5, 2 / 6, 0],
        "home_entities": [THIRD, 0, 0, 0],
        "links_in": [0, THIRD, THIRD, 0],
        "links_out": [THIRD, THIRD, 0, 0],
    },
    "node_features": {
        "exact": [1, 0, 1, 1, 1, 1],
        "is_subject": [1, 1, 0, 0, 0, 0],
        "is_pronoun": [0, 1, 0, 0, 0, 0],
        "early": [1, 20 / 28, 20 / 32, 20 / 28, 20 / 29, 20 / 30],
        "in_opening": [1, 0, 0, 1, 1, 1],
        "is_topic": [1, 0, 0, 0, 0, 0],
        "nested": [0, 0, 0, 0, 0, 1],
        "holds_next": [0, 0, 0, 0, 1, 0],
        "after_name": [0, 0, 0, 0, 0, 1],
        "bracketed": [0, 0, 0, 0, 1, 1],
        "first": [1, 0, 1, 1, 1, 1],
        "near_relation": [0, 0, 0, 4 / 5, 0, 0],
        "chained": [1, 1, 0, 0, 0, 0],
    },
    "name_features": {
        "tokens": [THIRD, THIRD, HALF, THIRD, HALF],
        "is_year": [0, 0, 0, 1, 0],
        "is_subject": [0, 0, 0, 0, 1],
        "inside_others": [0, HALF, 0, 0, 0],
        "holds_others": [0, 0, HALF, 0, 0],
        "rivals": [4 / 19] * 5,
    },
    "name_evidence": {
        "mentions": [1 / 4] * 5,
        "references": [0, 0, 0, 0, THIRD],
        "nested_share": [0, 1, 0, 0, 0],
        "in_home": [0, 0, 0, 1, 1],
        "one_hop_supports": [HALF, 0, 0, 0, 0],
        "two_hop_supports": [0, THIRD, THIRD, 0, 0],
        "sole_entity": [1, HALF, HALF, 0, 0],
        "near_year": [0, 0, 0, 1, 0],
        "years_since": [0, 0, 0, 0.55, 0],
    },
}


@pytest.mark.parametrize("column", EXPECTED)
def test_a_feature_is_what_its_name_says(column):
    found = dict(zip(_core.FEATURES[column], plain.tensors([RECORD])[column].numpy().T / 255, strict=True))
    for name, expected in EXPECTED[column].items():
        np.testing.assert_allclose(found[name], expected, atol=1 / 255, err_msg=name)


def test_the_manual_lists_the_cores_features():
    assert (ROOT / "docs/features.md").read_text("utf-8") == page()
