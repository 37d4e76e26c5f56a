"""With a language model to consult, what the small network is unsure of is read a second time, by both."""

import math
import re
from collections.abc import Sequence

from qagn.records.record import Record
from qagn.systems.advice import Advice, Adviser
from qagn.systems.extractor import pairs
from qagn.systems.extractor.hops import Finding, Plan, read_whole
from qagn.systems.extractor.planning import plan_for, shape_on
from qagn.systems.extractor.readings import Option, Reading, option_at
from qagn.systems.extractor.shelf import Shelf
from qagn.systems.extractor.values import date_of
from qagn.systems.extractor.windows import Window
from qagn.systems.extractor.wording import FUNCTION_WORDS, folded

REREAD = "reread"  # the route of a question that was read whole with the language model
_BY_HOPS = ("hop", "chain", "compared", "matched")
_NO_ANSWER = "unanswerable"  # as flan-t5 was taught to say it
_SHARE = 0.7  # of a reading that is the language model's
_OFFERED, _SURE, _SURELY_SILENT, _MAYBE_SILENT, _SHORT = 3, 0.85, 0.98, 0.2, 6


def second_plan(record: Record, shelf: Shelf, first: Finding) -> Plan:
    """The same hops where they were plain. Else the whole question, with the passages that its hops led to."""
    if first.route in _BY_HOPS or not record.is_english:
        return (yield from plan_for(record, shelf))
    question = shape_on(record, shelf)
    if first.is_silent and first.route == "chosen" and any(m.parse is date_of for m in pairs.measures(question)):
        return first  # a date is missing, and it would only guess
    found = yield from read_whole(shelf, question, last=[place.passage for place in first.evidence], filled=True)
    return found._replace(route=REREAD, inferred=first.inferred or first.route == "chosen")


def advised(windows: Sequence[Window], readings: Sequence[Reading], adviser: Adviser) -> list[Reading]:
    doubtful = [number for number, window in enumerate(windows) if _is_doubtful(window, readings[number])]
    asked = [_prompt_and_answers(windows[number], readings[number]) for number in doubtful]
    mixed = list(readings)
    for number, (_, offered), advice in zip(doubtful, asked, adviser.ask(asked), strict=True):
        mixed[number] = _mixed(windows[number], readings[number], offered, advice)
    return mixed


def _is_short(question: str) -> bool:
    return len(set(folded(question).split()) - FUNCTION_WORDS) <= _SHORT


def _is_doubtful(window: Window, reading: Reading) -> bool:
    """The small network's confidence means little for a long question."""
    is_sure = bool(reading.options) and reading.options[0].probability > _SURE and _is_short(window.question)
    return not is_sure and reading.silence < _SURELY_SILENT


def _prompt_and_answers(window: Window, reading: Reading) -> tuple[str, list[str]]:
    """Told that it may decline, it declines many a long question that it can answer."""
    offered = ["yes", "no"] if window.polar else [option.text for option in reading.options[:_OFFERED]]
    prompt = f"{window.text.strip()} Question: {window.question}{' Yes or no?' if window.polar else ''}"
    if reading.silence > _MAYBE_SILENT or not offered or (_is_short(window.question) and not window.polar):
        return f'{prompt} (If the question is unanswerable, say "{_NO_ANSWER}")', [*offered, _NO_ANSWER]
    return f"{prompt} Answer:", offered


def _mixed(window: Window, reading: Reading, offered: list[str], advice: Advice) -> Reading:
    chances = {folded(text): math.exp(score) for text, score in zip(offered, advice.scores, strict=True)}
    options = {folded(option.text): option for option in reading.options}
    if written := _located(window, advice.written):
        key = folded(written.text)
        chances[key] = max(chances.get(key, 0.0), math.exp(advice.written_score))
        options.setdefault(key, written)
    mixed = [
        option._replace(probability=(1 - _SHARE) * option.probability + _SHARE * chances.get(key, 0.0))
        for key, option in options.items()
    ]
    silence = (1 - _SHARE) * reading.silence + _SHARE * chances.get(_NO_ANSWER, 0.0)
    return Reading(sorted(mixed, key=lambda option: -option.probability), silence)


def _located(window: Window, written: str) -> Option | None:
    """An answer counts only if it stands in the text. The language model drops letters that it has no token for."""
    words = re.findall(r"\w+", written)
    if window.polar or not words or folded(written) in ("yes", "no", _NO_ANSWER):
        return None
    for pattern in (re.escape(written), ".{0,4}?".join(map(re.escape, words))):
        for found in re.finditer(rf"(?<!\w){pattern}(?!\w)", window.text, re.I):
            if option := option_at(window, *found.span(), 0.0):
                return option
    return None
