"""Answers a question that offers a choice: "Which is older, A or B?", "Is X a firm or a charity?"."""

from qagn.systems.extractor import pairs
from qagn.systems.extractor.comparing import compare
from qagn.systems.extractor.hops import NOTHING, Finding, Plan, read_whole
from qagn.systems.extractor.names import Shape, key_of
from qagn.systems.extractor.pairs import Pair
from qagn.systems.extractor.readings import Option
from qagn.systems.extractor.shelf import Shelf
from qagn.systems.extractor.verifying import chance_of_yes, holds
from qagn.systems.extractor.wording import FUNCTION_WORDS, folded


def pick(shelf: Shelf, offered: dict[str, Shape]) -> Plan:
    """The first value whose polar question holds."""
    for value, question in offered.items():
        found = yield from holds(shelf, question)
        if not found.is_silent and found.text == "yes":
            return found._replace(options=[Option(value, found.probability, None)], steps=found.evidence)
    return NOTHING


def choose(shelf: Shelf, question: Shape, pair: Pair) -> Plan:
    """By comparing values; or by which side the rest of the question is true of; or in one pass."""
    choices = (pair.names[0].strip('"“”'), pair.names[1].strip('"“”'))
    compared = yield from compare(shelf, question, pair, choices)
    if not compared.is_silent:
        return compared
    if each := pairs.asked_of_each(question, pair):
        sides = [(yield from holds(shelf, each[0])), (yield from holds(shelf, each[1]))]
        first, second = (0.0 if side.is_silent else chance_of_yes(side) for side in sides)
        if abs(first - second) > 0.3:
            share, best = max(first, second) / (first + second), int(second > first)
            options = [Option(choices[best], share, None), Option(choices[1 - best], 1 - share, None)]
            return Finding(options, 0.0, sides[best].evidence, "chosen")
    found = yield from _read_choice(shelf, question, choices)
    # Where a value is missing, nothing in the text says which is the older or the larger.
    return found._replace(silence=1.0) if pairs.measures(question) and found.route == "chosen" else found


def _read_choice(shelf: Shelf, question: Shape, choices: tuple[str, str]) -> Plan:
    pages = [number for name in question.names for number in shelf.pages_of(name)[:1]]
    found = yield from read_whole(shelf, question, pages)
    options = []
    for choice, other in (choices, choices[::-1]):
        if alike := [option for option in found.options if _is_nearer(option.text, choice, other)]:
            options.append(Option(choice, sum(option.probability for option in alike), alike[0].place))
    if sum(option.probability for option in options) < 0.2 * found.probability:  # the "or" offered no choice
        return found
    return found._replace(options=sorted(options, key=lambda option: -option.probability), route="chosen")


def _is_nearer(text: str, choice: str, other: str) -> bool:
    words = set(folded(text).split()) - FUNCTION_WORDS
    return len(words.intersection(key_of(choice).split())) > len(words.intersection(key_of(other).split()))
