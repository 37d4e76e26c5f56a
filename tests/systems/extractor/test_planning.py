"""The plans, with a stand-in for the network that knows the answers to some plain questions and to nothing else."""

import pytest

from qagn.records.record import parse_record
from qagn.systems.extractor.planning import plan_for
from qagn.systems.extractor.readings import SILENT, Option, Reading
from qagn.systems.extractor.scheduling import carry_out
from qagn.systems.extractor.shelf import own_shelf
from qagn.systems.extractor.values import amount_of, date_of, order_of
from qagn.systems.extractor.windows import Place

PAGES = {
    "Salt and Ash": "Directed by Ana Ruiz. It came out in 1994 and runs for 2 hours.",
    "Low Tide": "Directed by Ivo Renn. It came out on 3 May 1990 and runs for 95 minutes.",
    "Ana Ruiz": "A Portuguese director, born in 1950 in Velmor. Her mother is Rosa Dunn.",
    "Ivo Renn": "Born in 1941 in Portugal.",
    "Rosa Dunn": "Her father was Tom Dunn.",
    "Velmor": "A town in Portugal.",
}
KNOWN = {
    "Who is the director of Salt and Ash?": "Ana Ruiz",
    "Who is the director of the film Salt and Ash?": "Ana Ruiz",
    "Who is the woman who directed Salt and Ash?": "Ana Ruiz",
    "Who is the actor who plays Bo in Low Tide?": "Ivo Renn",
    "Who designed the company logo?": "Tom Dunn",  # whom the pages name for something else
    "Who is the director of Low Tide?": "Ivo Renn",
    "When was Salt and Ash released?": "1994",
    "When was Low Tide released?": "3 May 1990",
    "How long is Salt and Ash?": "2 hours",
    "How long is Low Tide?": "95 minutes",
    "When was Ana Ruiz born?": "1950",
    "When was Ivo Renn born?": "1941",
    "Where was Ana Ruiz born?": "Velmor",
    "What is the place of birth of Ana Ruiz?": "Velmor",
    "What is the town where Ana Ruiz was born?": "Velmor",
    "Which country is Velmor in?": "Portugal",
    "What is the country of Ana Ruiz?": "Portuguese",
    "What is the country of Ivo Renn?": "Portugal",
    "Who is the mother of Ana Ruiz?": "Rosa Dunn",
    "Who is the father of Rosa Dunn?": "Tom Dunn",
    "Is Ana Ruiz a director?": "yes",
    "Is Rosa Dunn a director?": "no",
    "When was Rosa Dunn born?": "1941",  # which only a neighbour's page says
}


def read_one(read):
    answer = KNOWN.get(read.question)
    if answer in ("yes", "no"):
        return Reading([Option(answer, 0.9, None)], 0.0)
    for excerpt in read.excerpts if answer else ():
        if (at := excerpt.text.find(answer)) >= 0:
            return Reading([Option(answer, 0.9, Place(excerpt.passage, at, at + len(answer)))], 0.0)
    return SILENT


def find(question):
    record = parse_record({"question": question, "supports": list(map(list, PAGES.items()))}, None, 0)
    shelf = own_shelf(record)

    def search(questions, _):
        return [[(number, 0.5) for number in shelf.numbers] for _ in questions]

    return carry_out([plan_for(record, shelf)], [shelf], search, lambda reads: list(map(read_one, reads)))[0]


@pytest.mark.parametrize(
    ("question", "answer", "pages"),
    [
        ("Where was the director of the film Salt and Ash born?", "Velmor", [0, 2]),
        ("where was the woman who directed salt and ash born?", "Velmor", [0, 2]),
        ("When was Salt and Ash's director born?", "1950", [0, 2]),
        ("Who is the father of the mother of the director of Salt and Ash?", "Tom Dunn", [0, 2, 4]),
        ("When was the Low Tide director born?", "1941", [1, 3]),
        ("When was the actor who plays Bo in Low Tide born?", "1941", [1, 3]),
        ("Who is Ana Ruiz's maternal grandfather?", "Tom Dunn", [2, 4]),
        ("Which country is the town where Ana Ruiz was born in?", "Portugal", [2, 5]),
        ("country_of_birth Ana Ruiz", "Portugal", [2, 5]),
        ("Which came out later, Low Tide or Salt and Ash?", "Salt and Ash", [1, 0]),
        ("Which is longer, Low Tide or Salt and Ash?", "Salt and Ash", [1, 0]),
        ("Whose director is older, Salt and Ash or Low Tide?", "Low Tide", [0, 2, 1, 3]),
        ("Of Ana Ruiz and Ivo Renn, who was born first?", "Ivo Renn", [2, 3]),
        ("Was Low Tide released after Salt and Ash?", "no", [1, 0]),
        ("Was Low Tide released before 1991?", "yes", [1]),
        ("Are Ana Ruiz and Ivo Renn from the same country?", "yes", [2, 3]),
        ("Is Velmor in Spain?", "no", [5]),
        ("Who is a director, Rosa Dunn or Ana Ruiz?", "Ana Ruiz", [2]),
        ("Are Ana Ruiz and Rosa Dunn both directors?", "no", [2, 4]),
    ],
)
def test_a_question_is_answered_by_plain_hops_with_each_ones_evidence(question, answer, pages):
    found = find(question)
    assert not found.is_silent
    assert (found.text, [place.passage for place in found.evidence]) == (answer, pages)


@pytest.mark.parametrize(
    "question",
    [
        "When was Rosa Dunn born?",
        "When was Ana Ruiz's mother born?",
        "Who is older, Ana Ruiz or Rosa Dunn?",
        "Is Low Tide in Spain?",
        "Who designed the company logo?",
    ],
)
def test_a_neighbours_fact_is_no_answer(question):
    assert find(question).is_silent


@pytest.mark.parametrize(
    ("parse", "less", "more"),
    [
        (date_of, "31 January 1950", "Feb 1, 1950"),
        (date_of, "2019-03-14", "April 2019"),
        (date_of, "300 BC", "44 BC"),
        (date_of, "the 18th century", "1871"),
        (amount_of, "900 metres", "1 mile"),
        (amount_of, "£900,000", "£1.6m"),
        (amount_of, "twenty-one", "1.2 million"),
        (amount_of, "-5", "three"),
    ],
)
def test_values_are_ordered_by_what_they_mean(parse, less, more):
    assert (order_of(parse(less), parse(more)), order_of(parse(more), parse(less))) == (-1, 1)


def test_values_that_overlap_or_differ_in_kind_have_no_order():
    assert order_of(date_of("1950"), date_of("3 May 1950")) is None
    assert order_of(amount_of("$5"), amount_of("£9")) is None
