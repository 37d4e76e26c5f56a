import random

import pytest

from qagn.records.record import parse_objects


def supports(context):
    return list(parse_objects({"query": "r s", "context": context}, None, 1).supports)


@pytest.mark.parametrize(
    "articles",
    [
        [
            "Ada Lovelace (born 1815) was a writer. She lived in St. Ives. Lovelace was a countess. London was home.",
            "The Río Ébano, also known as the Ebony, is a river. It is a border. In May it is a torrent.",
            '"Heroes" is a song.',
            "Kerry Group (formerly Kerry Co-op) is an exporter.",
        ],
        ["東京は日本の首都です。"],
    ],
)
def test_a_context_of_joined_documents_is_cut_where_a_new_topic_opens(articles):
    assert supports(" ".join(articles)) == supports("\r\n\r\n".join(articles)) == articles


def test_after_a_blank_line_any_new_name_opens_a_support():
    assert supports("Ann joined Acme.\n\nShe left in May.\n\nAcme makes nails. Bo runs it.") == [
        "Ann joined Acme.\n\nShe left in May.",
        "Acme makes nails. Bo runs it.",
    ]


def test_cutting_loses_nothing_but_spaces():
    generator = random.Random(0)
    words = ["Éa is a", "Bo was the", ".", " ", " ", "\n\n", '"', "(", ")", "The", "½", "e\u0301", "\u00a0", "😀", "x"]
    for _ in range(2000):
        text = "x" + "".join(generator.choices(words, k=generator.randint(0, 30)))
        parts = supports(text)
        assert all(parts) and " ".join(parts).split() == text.split()


def test_half_a_surrogate_pair_in_a_context_is_refused():
    assert parse_objects({"query": "r s", "context": "A \ud800"}, None, 1).code == "invalid_text"
