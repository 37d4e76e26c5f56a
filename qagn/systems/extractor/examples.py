"""From a record with its answers to a window with the outcomes that are right."""

import itertools
from collections.abc import Iterator, Mapping

from tokenizers import Tokenizer

from qagn.errors import RecordError
from qagn.records.record import ANSWER_FIELDS, Record
from qagn.systems.extractor.network import NO, NONE, YES
from qagn.systems.extractor.shelf import own_shelf
from qagn.systems.extractor.windows import Window
from qagn.systems.extractor.wording import is_polar, relation_question

_MOST_WINDOWS = 20
_VERDICTS = {"yes": YES, "no": NO}


def labelled_window(record: Record, tokenizer: Tokenizer) -> tuple[Window, list[int]]:
    """The first window that holds an answer. A record whose answers are null or [] teaches that its text is silent."""
    answers = [answer for answer in record.answers if answer.strip()]
    if not answers and not any(name in record.fields for name in ANSWER_FIELDS):
        raise RecordError("no_answer", 'the record has no "answer"; give null where its supports have none')
    if record.fields.get("answerable") is False:  # MuSiQue's, which still give the answer
        answers = []
    question = record.query if record.is_english else relation_question(record.relation, record.subject)
    verdict = _VERDICTS.get(answers[0].lower()) if answers else None
    polar = verdict is not None or (not answers and is_polar(question))
    windows = own_shelf(record).windows(question, list(_supporting(record)) or range(len(record.supports)))
    for excerpts in itertools.islice(windows, _MOST_WINDOWS):
        window = Window(tokenizer, question, excerpts, polar)
        if not answers or verdict:
            return window, [verdict or NONE]
        if outcomes := {outcome for answer in answers for outcome in window.outcomes_of(answer)}:
            return window, sorted(outcomes)
    if not any(map(str.strip, record.supports)):
        raise RecordError("no_supports", 'the record has no "supports" to learn from')
    raise RecordError("answer_not_found", "no answer stands word for word in the supports, within 24 tokens")


def _supporting(record: Record) -> Iterator[int]:
    """The supports that HotpotQA's or MuSiQue's fields mark as needed."""
    facts, paragraphs = record.fields.get("supporting_facts"), record.fields.get("paragraphs")
    if isinstance(facts, Mapping):
        titles = facts.get("title") or ()
    else:
        titles = [fact[0] for fact in facts if isinstance(fact, list) and fact] if isinstance(facts, list) else ()
    yield from (number for number, title in enumerate(record.titles) if title in titles)
    if isinstance(paragraphs, list) and len(paragraphs) == len(record.supports):
        yield from (n for n, one in enumerate(paragraphs) if isinstance(one, Mapping) and one.get("is_supporting"))
