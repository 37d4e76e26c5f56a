"""How a language model's advice is weighed, with a stand-in that says what each test needs."""

import math

import pytest
from tokenizers import Tokenizer

from qagn.systems.advice import Advice, Adviser
from qagn.systems.extractor.consulting import advised
from qagn.systems.extractor.readings import Option, Reading
from qagn.systems.extractor.windows import Excerpt, Place, Window

TEXT = "Ana Ruiz was born in Lyon and died in Kraków Old Town."


@pytest.fixture
def consult(tiny_base):
    tokenizer = Tokenizer.from_file(str(tiny_base / "tokenizer.json"))
    window = Window(tokenizer, "Where did Ana Ruiz die?", [Excerpt(0, "", TEXT, ((0, len(TEXT)),))], polar=False)

    def consult(written, own_probability=0.6):
        def ask(asked):
            scores = [[math.log(0.9 if answer == written else 0.01) for answer in offered] for _, offered in asked]
            return [Advice(own, written, math.log(0.9)) for own in scores]

        reading = Reading([Option("Lyon", own_probability, Place(0, 21, 25))], 0.1)
        return advised([window], [reading], Adviser(ask, (1.0, 0.0)))[0]

    return consult


@pytest.mark.parametrize("written", ["Kraków Old Town", "kraków old town", "Krak w Old Town"])
def test_a_written_answer_wins_as_the_text_spells_it(consult, written):
    best = consult(written).options[0]
    assert best.text == TEXT[best.place.start : best.place.end] == "Kraków Old Town"


def test_an_answer_from_its_own_memory_is_not_given_and_casts_doubt(consult):
    (only,) = consult("Paris").options
    assert only.text == "Lyon" and only.probability < 0.2


def test_it_may_find_the_text_silent(consult):
    assert consult("unanswerable").silence > 0.5 > consult("Lyon").silence


def test_a_sure_answer_to_a_plain_question_stands(consult):
    assert consult("unanswerable", 0.9) == Reading([Option("Lyon", 0.9, Place(0, 21, 25))], 0.1)
