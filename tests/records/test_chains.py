import pytest

import qagn
from qagn.errors import RecordError

TEXT = "😀 The Beatles met Ann.  They liked her, and the band's manager did too."
WORDS = [
    "😀",
    "The",
    "Beatles",
    "met",
    "Ann",
    ".",
    "They",
    "liked",
    "her",
    ",",
    "and",
    "the",
    "band",
    "'s",
    "manager",
    "did",
    "too",
    ".",
]


def span(text):
    return [TEXT.index(text), TEXT.index(text) + len(text)]


def added(coreference):
    graph = qagn.build_graph(
        {"query": "r ann", "candidates": ["beatles"], "supports": [TEXT], "coreference": coreference}
    )
    nodes = zip(graph.start, graph.end, graph.entity, graph.exact, strict=True)
    return [(TEXT[start:end], entity) for start, end, entity, exact in nodes if not exact]


CLUSTERS = [[span("The Beatles"), span("They"), None, span("the band's")], [span("manager"), span("her")]]


@pytest.mark.parametrize(
    "entry",
    [
        {"document": WORDS, "clusters": [[[1, 2], [6, 6], [11, 13]], [[8, 8], [14, 14]]]},
        {"text": TEXT, "clusters": CLUSTERS},
        CLUSTERS,
    ],
)
def test_given_chains_replace_the_rules(entry):
    assert added([entry]) == [("They", 0), ("the band's", 0)]
    assert added([None]) == [] != added(None)


def test_a_mention_that_two_chains_claim_is_left_out():
    assert added([[[span("Beatles"), span("They"), span("her")], [span("Ann"), span("her")]]]) == [("They", 0)]


@pytest.mark.parametrize(
    ("coreference", "message"),
    [
        ([], "one for each support"),
        ([[[[0, 999]]]], "outside its support"),
        ([{"document": ["Other", "text"], "clusters": []}], "isn't its support's text"),
        (["words"], "neither AllenNLP's output nor fastcoref's"),
    ],
)
def test_chains_that_do_not_fit_are_refused(coreference, message):
    with pytest.raises(RecordError, match=message):
        added(coreference)
