import random
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qagn
from bench import gap
from qagn import _core
from qagn.errors import RecordError
from qagn.graph.builder import build_batches
from qagn.records.record import parse_record
from tests import generated, plain


def spans(record, graph, exact):
    nodes = zip(graph.document, graph.start, graph.end, graph.exact, strict=True)
    return [record["supports"][document][start:end] for document, start, end, is_exact in nodes if is_exact == exact]


def tangled_graphs(count=300):
    generator = random.Random(0)
    return [(record := generated.tangled(generator), qagn.build_graph(record)) for _ in range(count)]


def test_exact_nodes_are_all_the_mentions():
    for record, graph in tangled_graphs():
        columns = np.stack([graph.document, graph.entity, graph.position, graph.start, graph.end], 1)
        assert sorted(map(tuple, columns[graph.exact].tolist())) == plain.exact_mentions(record)


def test_matrices_and_normalisers_equal_their_definitions():
    edges = 0
    for _, graph in tangled_graphs():
        expected = plain.adjacency(graph)
        for relation, matrix in zip(plain.RELATIONS, expected, strict=True):
            assert graph.adjacency(relation).has_canonical_format
            np.testing.assert_array_equal(graph.adjacency(relation).toarray(), matrix)
        degrees = expected.sum(2).T
        np.testing.assert_allclose(graph.normalisers, (degrees > 0) / np.maximum(degrees, 1), rtol=1e-6)
        edges += expected.sum((1, 2))
    assert edges.min() > 100


def test_a_chain_stays_in_its_support_and_added_nodes_take_its_one_entity():
    for _, graph in tangled_graphs():
        assert (graph.chain[~graph.exact] >= 0).all()
        for chain in set(graph.chain) - {-1}:
            members = graph.chain == chain
            assert len(set(graph.document[members])) == 1 and members.sum() > 1 and graph.exact[members].any()
            assert graph.exact[members].all() or len(set(graph.entity[members])) == 1


@pytest.mark.parametrize(
    ("candidate", "text", "mention"),
    [
        ("montreal", "In MONTRÉAL today", "MONTRÉAL"),
        ("café", "a cafe\u0301 here", "cafe\u0301"),
        ("strasse", "Die Straße.", "Straße"),
        ("a & m records", "on A&M\u00a0Records.", "A&M\u00a0Records"),
        ("children 's day", "😀 Children’s Day", "Children’s Day"),
        ("łódź", "near Lodz", "Lodz"),
        ("東京", "私は東京に住む", "東京"),
        ("москва", "Это Москва!", "Москва"),
        ("οδυσσευς", "ο Οδυσσεύς", "Οδυσσεύς"),
        (unicodedata.normalize("NFD", "서울"), "여기 서울 입니다", "서울"),
        ("भारत", "यह भारत है, भरत नहीं", "भारत"),
        ("acme", "by Acme™ now", "Acme"),
        ("___MASK7___", "___MASK70___ or ___MASK7___", "___MASK7___"),
        ("york", "Yorkshire\0York", "York"),
    ],
)
def test_names_match_whatever_their_case_accents_or_spacing(candidate, text, mention):
    record = {"query": "r", "candidates": [candidate], "supports": [text]}
    assert spans(record, qagn.build_graph(record), True) == [mention]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.text(st.characters(max_codepoint=0x1FFF, exclude_categories=["Cs"]), max_size=12))
def test_normal_forms_fold_alike(text):
    assert _core.name_hash(unicodedata.normalize("NFC", text)) == _core.name_hash(unicodedata.normalize("NFD", text))


def test_a_long_text_splits_as_its_words_do_alone():
    """A long text is scanned in blocks, and a short one byte by byte."""
    generator = random.Random(4)
    letters = "abzAZ09_" * 8 + "@[`{/:-.\x7f\té\u0301中"
    words = ["".join(generator.choices(letters, k=generator.randint(1, 16))) for _ in range(3000)]
    words = [word for word in words if len(word.encode()) <= 16]
    whole, apart = _core.tokens([" ".join(words)]), _core.tokens(words)
    starts = np.repeat(np.cumsum([0, *(len(word) + 1 for word in words[:-1])]), apart.counts)
    np.testing.assert_array_equal(whole.spans, apart.spans + starts[:, None])
    for field in ("hashes", "stem", "is_capital", "is_punctuation"):
        np.testing.assert_array_equal(getattr(whole, field), getattr(apart, field))


def test_names_that_fold_alike_are_one_entity():
    graph = qagn.build_graph(
        {"query": "r Montreal", "candidates": ["x", "montréal", "MONTREAL"], "supports": ["Montreal"]}
    )
    assert graph.entity.tolist() == [1] and graph.subject == 1


@pytest.mark.parametrize(
    ("name", "text", "added"),
    [
        (
            "ada lovelace",
            "Ada Lovelace (born 1815) was a writer. She met Babbage. Lovelace wrote her notes.",
            ["She", "Lovelace", "her"],
        ),
        ("lisbon", "Lisbon is a large city in Portugal. It is old. The city has trams.", ["It", "The city"]),
        ("john smith", "The film stars John Smith and Jane Smith. Smith won.", []),
        ("south africa", "South Africa is a country in Africa.", []),
    ],
)
def test_coreference_adds_pronouns_short_names_and_descriptions(name, text, added):
    record = {"query": "r", "candidates": [name], "supports": [text]}
    assert spans(record, qagn.build_graph(record), False) == added
    assert spans(record, qagn.build_graph(record, coreference=False), False) == []


def test_a_chain_that_two_entities_claim_adds_nothing():
    text = "Ada Lovelace (born 1815) was a writer. Lovelace was young. She wrote."
    assert qagn.build_graph({"query": "r", "candidates": ["ada lovelace", "lovelace"], "supports": [text]}).exact.all()


def test_coreference_reaches_60_f1_on_gap(data):
    examples = gap.read_examples(data / "gap/gap-validation.tsv")
    assert gap.f1([pair for example in examples for pair in gap.decisions(example)]) >= 0.6


def test_a_support_links_to_the_topics_that_it_mentions():
    supports = [
        "The Gardens are in Bombay, near the BBC.",
        "Mumbai (also known as Bombay) is a city.",
        "The British Broadcasting Corporation (BBC) is a broadcaster.",
        "Tehran is a city.",
    ]
    assert qagn.build_graph({"query": "country gardens", "supports": supports}).links.tolist() == [[0, 1], [0, 2]]


@pytest.mark.parametrize(
    ("question", "subject"),
    [
        ("country Eiffel Tower", "Eiffel Tower"),
        ("In which city does the Eiffel Tower stand?", "Eiffel Tower"),
        ("is Paris big", "Paris"),
    ],
)
def test_a_question_is_a_query_or_english(question, subject):
    record = {"question": question, "supports": ["The Eiffel Tower is a mast.", "Paris is a city."]}
    assert spans(record, qagn.build_graph(record), True) == [subject]


def test_there_is_no_node_cap():
    graph = qagn.build_graph(generated.with_mentions(20_000))
    assert graph.exact.sum() == 20_000 and graph.adjacency("doc").nnz == 20_000 * 49


def test_batches_fill_to_the_node_budget_and_keep_every_entry():
    entries = [parse_record(r, None, i) for i, r in enumerate([generated.with_mentions(100), {}] * 7)]
    batches = list(build_batches(entries, node_budget=300))
    assert [len(batch.columns) for batch in batches] == [3, 3, 1]
    assert [entry for batch in batches for entry in batch.entries] == entries


def test_a_bad_record_raises_its_cause():
    with pytest.raises(RecordError, match='"candidates" is a string'):
        qagn.build_graph({"query": "r s", "candidates": "x"})
