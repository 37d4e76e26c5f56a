from hypothesis import given, settings
from hypothesis import strategies as st

from qagn.corpus.documents.passages import size_of, split_text

PARTS = ["Dock", "deep.", "Dr.", " ", " ", "\n", "\n\n", "港。", "x" * 150]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=200).map("".join), st.integers(20, 60))
def test_pieces_are_short_and_lose_nothing(text, most_words):
    pieces = [text[start:end] for start, end in split_text(text, most_words)]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < size_of(piece) <= most_words for piece in pieces)


def test_cuts_between_paragraphs_and_then_sentences():
    text = "We sail today.\n\nDr. Lee steers. Ana cooks.\n\nThe sea is calm now. The wind is in the west."
    pieces = [text[start:end] for start, end in split_text(text, 6)]
    assert pieces == [
        "We sail today.",
        "Dr. Lee steers. Ana cooks.",
        "The sea is calm now.",
        "The wind is in the west.",
    ]
