"""Gives a record the supports and candidates that it lacks."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from qagn import _core
from qagn.corpus.facts import Fact, relation_key
from qagn.corpus.gather import Gatherer, KnownObjects
from qagn.corpus.index import Corpus, Document
from qagn.corpus.proposals import propose
from qagn.corpus.titles import plain_title
from qagn.errors import RecordError
from qagn.records.record import Record, Refusal

MOST_SUPPORTS, LINKS_FOLLOWED, COMMONEST_OBJECTS = 6, 2, 8
_MOST_TITLE_TOKENS, _MOST_QUESTION_TOKENS = 12, 128


class Completer:
    """Safe to share between threads. What a record already has is kept."""

    def __init__(self, corpus: Corpus | None, facts: Sequence[Fact], *, proposing: bool) -> None:
        """A model that writes its own answers wants no `proposing` of names and dates."""
        self._corpus, self._proposing = corpus, proposing
        self._objects = KnownObjects((fact.relation, fact.object) for fact in facts)
        self._gatherer = Gatherer(corpus, self._objects.mentioned_in) if corpus else None
        counts: dict[str, Counter[int]] = defaultdict(Counter)
        for fact in facts:
            counts[fact.relation][self._objects.numbers[fact.object]] += 1
        # A text seldom spells out the commonest: "American" is all that it says of the United States of America.
        self._commonest = {name: [n for n, _ in c.most_common(COMMONEST_OBJECTS)] for name, c in counts.items()}

    def __call__(self, entry: Record | Refusal) -> Record | Refusal:
        if isinstance(entry, Refusal) or (entry.names and (entry.supports or self._corpus is None)):
            return entry
        try:
            return self._complete(entry)
        except RecordError as error:
            return entry.refuse(error)

    def _complete(self, record: Record) -> Record:
        english = record.is_question and _core.is_english(record.query)
        first_word, *subject = record.query.split(maxsplit=1)
        relation = "" if english else relation_key(first_word)
        wanted = self._objects.of_relation.get(relation, set())
        if record.supports or self._corpus is None or self._gatherer is None:
            if not (english or self._corpus):
                return record
            found = sorted({number for text in record.supports for number in self._objects.mentioned_in(text) & wanted})
        else:
            home = _named_in(record.query, self._corpus) if english else _titled("".join(subject), self._corpus)
            if wanted and not record.names:
                limits = {"most_supports": MOST_SUPPORTS, "links_followed": LINKS_FOLLOWED}
                documents, found = self._gatherer.gather(home, wanted, **limits)
            else:
                documents, found = self._gatherer.neighbours(home, MOST_SUPPORTS), []
            record = replace(
                record,
                query=record.query if english else f"{first_word} {plain_title(home.title)[0]}",
                supports=tuple(document.text for document in documents),
                titles=tuple(document.title for document in documents),
                chains=None,
            )
        if record.names or not (wanted or self._proposing):
            return record
        if wanted:
            names = tuple(self._objects.names[number] for number in dict.fromkeys([*found, *self._commonest[relation]]))
        else:
            names = propose(record.query if english else record.query.replace("_", " "), record.supports)
        return replace(record, candidates=names, names=names)


def _titled(subject: str, corpus: Corpus) -> Document:
    subject = subject.strip()
    # As a file's name or a link spells a title.
    if (number := corpus.find(subject)) is None and (number := corpus.find(subject.replace("_", " "))) is None:
        if namesakes := corpus.namesakes(subject):
            raise RecordError("no_document", f"{subject!r} may be {' or '.join(map(repr, namesakes))}; give its title")
        raise RecordError("no_document", f"the corpus has no document titled {subject[:200]!r}")
    return corpus.document(number)


def _named_in(question: str, corpus: Corpus) -> Document:
    """The title with the most capitals, and then the longest. Where the question has names, it must be a whole one."""
    tokens = _core.tokens([question])
    spans, content = tokens.spans.tolist()[:_MOST_QUESTION_TOKENS], tokens.is_content.tolist()
    capital = [False, *tokens.is_capital.tolist()[1:], False]  # any first word has one
    runs = [
        (sum(capital[first:stop]), stop - first, first, stop)
        for first in range(len(spans))
        for stop in range(first + 1, min(first + _MOST_TITLE_TOKENS, len(spans)) + 1)
        if any(content[first:stop])
        and not (capital[first] and capital[first - 1])
        and not all(capital[stop - 1 : stop + 1])
    ]
    for capitals, _, first, stop in sorted(runs, key=lambda run: (-run[0], -run[1])):
        if (capitals or not any(capital)) and (
            number := corpus.find(question[spans[first][0] : spans[stop - 1][1]])
        ) is not None:
            return corpus.document(number)
    raise RecordError("no_document", "the question names no document of the corpus")
