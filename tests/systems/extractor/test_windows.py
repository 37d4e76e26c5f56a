import random

import pytest

from qagn.corpus.documents import Passage
from qagn.systems.extractor.reader import tokenizer_of
from qagn.systems.extractor.readings import reading_of, tidy_span
from qagn.systems.extractor.shelf import WINDOW_PIECES, Shelf, pieces_in
from qagn.systems.extractor.windows import Excerpt, Window


@pytest.fixture(scope="module")
def tokenizer(tiny_base):
    return tokenizer_of((tiny_base / "tokenizer.json").read_text())


@pytest.mark.parametrize("seed", range(20))
def test_an_answer_found_by_its_tokens_points_back_at_its_own_characters(tokenizer, seed):
    chance = random.Random(seed)
    words, gaps = ["mill", "Belém", "東京", "1,5", "</s>", "🙂", "it."], [" ", " ", "\r\n", "\u00a0", "  \t", "\n\n"]

    def filler():
        return "".join(chance.choice(words) + chance.choice(gaps) for _ in range(chance.randrange(12)))

    texts = [filler() + "x", f"{filler()}Żofia{chance.choice(gaps[:5])}Ruiz {filler()}x"]
    excerpts = [Excerpt(n, chance.choice(["", "A  title"]), text, ((0, len(text)),)) for n, text in enumerate(texts)]
    window = Window(tokenizer, "Who?", excerpts, polar=False)
    (option,) = reading_of(window, [(outcome, 1.0) for outcome in window.outcomes_of("żofia ruiz")]).options
    assert option.text == "Żofia Ruiz"
    assert texts[option.place.passage][option.place.start : option.place.end].split() == ["Żofia", "Ruiz"]
    assert window.tokens.count(tokenizer.token_to_id("</s>")) == 3


def test_wrapped_lines_are_joined_and_fields_are_kept_apart(tokenizer):
    text = "It is in Portu-\ngal and\nopens\nOwner: Ana\n- flour"
    window = Window(tokenizer, "Where?", [Excerpt(0, "Mill", text, ((0, len(text)),))], polar=False)
    assert window.text == " Mill: It is in Portugal and opens. Owner: Ana. - flour"


@pytest.mark.parametrize(
    ("marked", "tidy"),
    [
        ("in [C++.]", "C++"),
        ("by [the U.S. Navy].", "U.S. Navy"),
        ("in [the U.S.] now", "U.S."),
        ("by [Zenth]ra.", "Zenthra"),
        ('called ["Salt"], a film', "Salt"),
        ("by [Acme (UK]).", "Acme (UK)"),
        ("by [Ana Ruiz (born Ana] Dunn in 1950)", "Ana Ruiz"),
        ("(died [399 BC) was a Greek] thinker", "399 BC"),
        ("for [$129].95.", "$129.95"),
        ("uses [.NET] 8", ".NET"),
    ],
)
def test_a_span_is_whole_words_without_the_sentences_punctuation(marked, tidy):
    text = marked.replace("[", "").replace("]", "")
    assert text[slice(*tidy_span(text, marked.index("["), marked.index("]") - 1))] == tidy


@pytest.mark.parametrize(
    "text", ["Flour went to Balby. " * 300, "word " * 3000, "東京" * 3000, "9," * 3000], ids=range(4)
)
def test_windows_hold_all_of_a_long_text_and_none_overflows(text):
    windows = list(Shelf([Passage("", "", text, 0)], None).windows("Who?", [0]))
    parts = [[text[start:end] for start, end in excerpt.spans] for (excerpt,) in windows]
    assert max(pieces_in(" ".join(window)) for window in parts) <= WINDOW_PIECES
    assert sum(len("".join(part.split())) for window in parts for part in window) == len("".join(text.split()))
