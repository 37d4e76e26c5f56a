"""Answers a question by hops: nested descriptions from the inside out, and comparisons in code."""

import re
from collections.abc import Generator
from typing import Any

from qagn.records.record import Record
from qagn.systems.extractor import comparisons
from qagn.systems.extractor.comparisons import DIED, Measure, Pair
from qagn.systems.extractor.countries import countries_in, country_named
from qagn.systems.extractor.hops import NOTHING, Finding, Plan, ask_about, ask_where, better, read, read_whole
from qagn.systems.extractor.names import NAME, Shape, key_of, shape_of
from qagn.systems.extractor.nesting import innermost_description, with_kin_spelled_out
from qagn.systems.extractor.readings import Option
from qagn.systems.extractor.shelf import Shelf
from qagn.systems.extractor.values import YEAR, Value, date_of, order_of
from qagn.systems.extractor.windows import Place
from qagn.systems.extractor.wording import FUNCTION_WORDS, folded, is_polar, relation_question

_MOST_HOPS = 4
_PLAIN_WORDS = 3  # a question with one name and no more content words than this is one hop
_SURE = {"chain": 0.3, "loose": 0.4}  # above this, the question is not read in one pass as well
_FAVOUR = 3  # an answer by hops is as often right as one in one pass that is this much likelier
_ASKS_COUNTRY = re.compile(r"\b(?:country|nationality|citizenship|nation)\b")
_IS_IN = re.compile(rf"(?:Is|Was|Are|Were) (?:the )?{NAME} (?:located |situated )?in (?:the )?{NAME}\W*")


def plan_for(record: Record, shelf: Shelf) -> Plan:
    if not record.is_english:
        return answer_query(
            shelf,
            Shape(relation_question(record.relation.replace(NAME, " "), NAME), (record.subject,)),
        )
    titles, texts = [p.title for p in shelf.passages], [p.text for p in shelf.passages]
    return answer_question(shelf, shape_of(record.query, titles, texts))


def answer_query(shelf: Shelf, question: Shape) -> Plan:
    """A relation of one subject. The relation may name several hops, as employer_of_spouse does."""
    found = yield from ask_where(shelf, question, question.names[0])
    if innermost_description(question) and (nested := (yield from _follow(shelf, question))) and not nested.is_silent:
        return nested
    return found


def answer_question(shelf: Shelf, question: Shape) -> Plan:
    question = with_kin_spelled_out(question)
    if is_polar(question.text):
        return (yield from _verify(shelf, question))
    if (offered := comparisons.offered_values(question)) and not (
        found := (yield from _pick(shelf, offered))
    ).is_silent:
        return found
    if pair := comparisons.alternatives(question):
        return (yield from _choose(shelf, question, pair))
    return (yield from _find(shelf, question))


def _is_plain(question: Shape) -> bool:
    return (
        len(question.names) == 1
        and len(question.content_words()) <= _PLAIN_WORDS
        and not re.search(rf"{NAME}.+\b(?:wh\w+|that)\b", question.text)
    )


def _find(shelf: Shelf, question: Shape) -> Plan:
    by_hops = yield from _follow(shelf, question)
    if by_hops is None:
        if _is_plain(question):
            return (yield from ask_where(shelf, question, question.names[0]))
        return (yield from read_whole(shelf, question))
    if by_hops.is_silent and (regrouped := (yield from _follow(shelf, question, keep_possessive=True))):
        by_hops = better(by_hops, regrouped)
    bridges = [shelf.passages[step.passage].text[step.start : step.end] for step in by_hops.steps]
    # In one pass, a reader that lacks the last hop's fact is apt to give a neighbour's.
    reached_a_page = by_hops.route == "chain" and bridges and shelf.pages_of(bridges[-1])
    if by_hops.probability > _SURE[by_hops.route] or reached_a_page:
        return by_hops
    whole = (yield from read_whole(shelf, question))._replace(route="second")
    if by_hops.is_silent or whole.is_silent:
        return better(by_hops, whole)
    if key_of(by_hops.text) == key_of(whole.text):
        return by_hops._replace(options=better(by_hops, whole).options, route="agreed")
    return (
        by_hops
        if key_of(whole.text) in map(key_of, bridges) or _FAVOUR * by_hops.probability > whole.probability
        else whole
    )


def _follow(shelf: Shelf, question: Shape, *, keep_possessive: bool = False) -> Generator[Any, Any, Finding | None]:
    """None where nothing is nested. The route is "chain" if every hop was plain, and else "loose"."""
    so_far: Finding | None = None
    all_plain, given = True, set(map(key_of, question.names))
    for _ in range(_MOST_HOPS - 1):
        if not (description := innermost_description(question, keep_possessive=keep_possessive and not so_far)):
            break
        all_plain &= _is_plain(description.question)
        step = _as_bridge(shelf, (yield from _hop(shelf, description.question, so_far, given)))
        if step.probability < 0.02:
            return NOTHING._replace(route="chain" if all_plain and len(question.content_words()) < 7 else "loose")
        so_far, question = step, question.replaced(description.start, description.end, step.text)
    if so_far is None:
        return None
    last = yield from _hop(shelf, question, so_far, given)
    return last._replace(route="chain" if all_plain and _is_plain(question) else "loose")


def _hop(shelf: Shelf, question: Shape, earlier: Finding | None, given: set[str]) -> Plan:
    if _is_plain(question):
        found = yield from ask_where(shelf, question, question.names[0])
    else:
        found = yield from read_whole(shelf, question, shelf.pages_of(earlier.text)[:1] if earlier else ())
    found = found._replace(options=[option for option in found.options if key_of(option.text) not in given])
    return found.after(earlier) if earlier else found


def _as_bridge(shelf: Shelf, step: Finding) -> Finding:
    """Of several likely answers, as for a song's two writers, the one with a page leads on."""
    rivals = [option for option in step.options[:5] if option.probability > step.probability / 5]
    chosen = next((option for option in rivals if shelf.pages_of(option.text)), None)
    if chosen is None:
        return step
    alike = [o for o in step.options if key_of(chosen.text) in key_of(o.text) or key_of(o.text) in key_of(chosen.text)]
    return step._replace(options=[chosen._replace(probability=sum(option.probability for option in alike))])


def _of_side(shelf: Shelf, question: Shape, name: str, role: str | None) -> Plan:
    """Asks of one side of a comparison, whose name goes in the question's first place."""
    holder = None
    if role:
        holder = yield from ask_about(shelf, Shape(f"Who is the {role} of {NAME}?", (name,)), name)
        if not (holder := _as_bridge(shelf, holder)).options:
            return NOTHING
        name = holder.text
    question = question._replace(names=(name, *question.names[1:]))
    found = yield from ask_where(shelf, question, name)
    if found.is_silent and question.text.startswith("When"):
        found = better(found, _date_in_opening(shelf, name, last=question.text == DIED))
    return found.after(holder) if holder else found


def _date_in_opening(shelf: Shelf, name: str, *, last: bool) -> Finding:
    """ "X is a 1987 film" dates X, though it has no verb for the question to match."""
    for number in shelf.pages_of(name)[:1]:
        opening = re.split(r"(?<=[a-z)]{2})\. ", shelf.passages[number].text)[0]
        if len(years := list(YEAR.finditer(opening))) > last:
            year = years[int(last)]
            return Finding([Option(year[0], 0.5, Place(number, *year.span()))], 0.0)
    return NOTHING


def _measured(
    shelf: Shelf, measure: Measure, name: str, role: str | None
) -> Generator[Any, Any, tuple[Value | None, Finding]]:
    found = yield from _of_side(shelf, Shape(measure.question, ("",)), name, role)
    values = [(value, option) for option in found.options if (value := measure.parse(option.text))]
    if found.is_silent or not values or values[0][1].probability < 0.1 * found.probability:
        return None, found
    value, option = values[0]
    # "12 May 1931" and "1931" are rival spans, but seldom give different verdicts.
    agreeing = sum(other.probability for near, other in values if order_of(value, near) is None)
    found = found._replace(options=[option._replace(probability=agreeing)])
    if measure.since:
        start, started = yield from _measured(shelf, Measure(measure.since, measure.parse, 1), name, role)
        return start and Value(value.low - start.low, value.low - start.low, "age"), found.after(started)
    return value, found


def _compare(shelf: Shelf, question: Shape, pair: Pair, verdicts: tuple[str, str]) -> Plan:
    """The first verdict if the first of the pair is the one that the question's comparative picks."""
    for measure in comparisons.measures(question):
        first, first_found = yield from _measured(shelf, measure, pair.names[0], pair.role)
        second, second_found = (
            (yield from _measured(shelf, measure, pair.names[1], pair.role)) if first else (None, NOTHING)
        )
        if first and second and (order := order_of(first, second)):
            return _verdict(
                verdicts if order == measure.sign else verdicts[::-1], first_found, second_found, "compared"
            )
    return NOTHING


def _verdict(verdicts: tuple[str, str], first: Finding, second: Finding, route: str) -> Finding:
    """A verdict on misread values is still right half the time."""
    doubt = (1 - first.probability * second.probability) / 2
    options = [Option(verdicts[0], 1 - doubt, None), Option(verdicts[1], doubt, None)]
    return Finding(options, 0.0, first.evidence + second.evidence, route, inferred=True)


def _choose(shelf: Shelf, question: Shape, pair: Pair) -> Plan:
    choices = (pair.names[0].strip('"“”'), pair.names[1].strip('"“”'))
    compared = yield from _compare(shelf, question, pair, choices)
    if not compared.is_silent:
        return compared
    pages = [number for name in question.names for number in shelf.pages_of(name)[:1]]
    found = yield from read_whole(shelf, question, pages)
    by_choice = [
        [option for option in found.options if _is_nearer(option.text, *sides)] for sides in (choices, choices[::-1])
    ]
    options = [
        Option(choice, sum(option.probability for option in alike), alike[0].place)
        for choice, alike in zip(choices, by_choice, strict=True)
        if alike
    ]
    if sum(option.probability for option in options) < 0.2 * found.probability:  # the "or" offered no choice
        return found
    lacks_a_side = comparisons.measures(question) and not all(map(shelf.mentioning, pair.names))
    options.sort(key=lambda option: -option.probability)
    return found._replace(options=options, route="chosen", silence=1.0 if lacks_a_side else found.silence)


def _pick(shelf: Shelf, offered: dict[str, Shape]) -> Plan:
    """Of "Is X a firm or a charity?", the value that holds."""
    for value, question in offered.items():
        found = yield from _holds(shelf, question)
        if not found.is_silent and found.text == "yes":
            return Finding(
                [Option(value, found.probability, None)], found.silence, found.evidence, "polar", found.inferred
            )
    return NOTHING


def _is_nearer(text: str, choice: str, other: str) -> bool:
    words = set(folded(text).split()) - FUNCTION_WORDS
    return len(words.intersection(key_of(choice).split())) > len(words.intersection(key_of(other).split()))


def _verify(shelf: Shelf, question: Shape) -> Plan:
    both, contrasted = comparisons.conjoined(question), comparisons.contrasted(question)
    found = NOTHING
    if (pair := both or contrasted) and (shared := comparisons.shared_property(question)):
        return (yield from _same(shelf, shared, pair, differ="different" in question.text))
    if contrasted and comparisons.measures(question):
        return (yield from _compare(shelf, question, contrasted, ("yes", "no")))
    if both and (each := comparisons.said_of_each(question, both)):
        first = yield from _holds(shelf, each._replace(names=(both.names[0], *each.names[1:])))
        second = yield from _holds(shelf, each._replace(names=(both.names[1], *each.names[1:])))
        return _conjunction(first, second)
    found = yield from _holds(shelf, question)
    return found


def _holds(shelf: Shelf, question: Shape) -> Plan:
    """A polar question about one subject."""
    if not question.names:
        return (yield from read_whole(shelf, question))._replace(route="polar")
    subject = question.names[0]
    if _IS_IN.fullmatch(question.text) and not (inside := (yield from _lies_in(shelf, *question.names))).is_silent:
        return inside
    if (dated := re.search(r"\b(?:before|after) (\d{4})\W*$", question.text)) and (
        measures := comparisons.measures(question)
    ):
        value, found = yield from _measured(shelf, measures[0], subject, None)
        limit = date_of(dated[1])
        if value and limit:
            verdicts = ("yes", "no") if order_of(value, limit) == measures[0].sign else ("no", "yes")
            return _verdict(verdicts, found, Finding([Option("", 1.0, None)], 0.0), "compared")
    if (nested := (yield from _follow(shelf, question))) is not None:
        return nested._replace(route="polar")
    return (yield from ask_about(shelf, question, subject))._replace(route="polar")


def _lies_in(shelf: Shelf, name: str, area: str) -> Plan:
    """Yes, if going from each place to the one around it reaches the area. Else it says nothing."""
    so_far = None
    for _ in range(_MOST_HOPS - 1):
        kind = "country" if country_named(area) and so_far else "place"
        step = yield from read(shelf, Shape(f"Which {kind} is {NAME} in?", (name,)), shelf.pages_of(name), name, 1)
        if step.is_silent:
            break
        so_far, name = step.after(so_far) if so_far else step, step.text
        if f" {key_of(area)} " in f" {folded(name)} ":
            chance = sum(option.probability for option in so_far.options if key_of(area) in folded(option.text))
            return Finding([Option("yes", chance, None)], 0.0, so_far.evidence, "polar", len(so_far.evidence) > 1)
    return NOTHING


def _conjunction(first: Finding, second: Finding) -> Finding:
    def chance_of_yes(found: Finding) -> float:
        return sum(option.probability for option in found.options if option.text == "yes") / max(
            1 - found.silence, 1e-6
        )

    known = [found for found in (first, second) if not found.is_silent]
    if len(known) < 2 and not any(found.text == "no" for found in known):
        return NOTHING
    yes = min(map(chance_of_yes, known))
    options = sorted([Option("yes", yes, None), Option("no", 1 - yes, None)], key=lambda option: -option.probability)
    return Finding(options, 0.0, tuple(place for found in known for place in found.evidence), "polar", inferred=True)


def _same(shelf: Shelf, template: str, pair: Pair, *, differ: bool) -> Plan:
    sides = []
    for name in pair.names:
        found = yield from _of_side(shelf, Shape(template, ("",)), name, pair.role)
        if found.is_silent and _ASKS_COUNTRY.search(template):
            found = yield from _of_side(shelf, Shape(f"Which country is {NAME} from?", ("",)), name, pair.role)
        if found.is_silent:
            return NOTHING
        sides.append(found)
    is_same = _agree(sides[0].text, sides[1].text, template)
    return _verdict(("yes", "no") if is_same != differ else ("no", "yes"), sides[0], sides[1], "matched")


def _agree(first: str, second: str, template: str) -> bool:
    if _ASKS_COUNTRY.search(template) and countries_in(first) and countries_in(second):
        return bool(countries_in(first) & countries_in(second))
    shorter, longer = sorted((key_of(first), key_of(second)), key=len)
    return f" {shorter} " in f" {longer} "
