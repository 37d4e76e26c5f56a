"""Gives a record the supports that it lacks, and the known objects of its relation as candidates."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from qagn.corpus.documents import Passage
from qagn.corpus.facts import Fact, relation_key
from qagn.corpus.gather import Gatherer, KnownObjects
from qagn.corpus.index import Corpus
from qagn.corpus.indexing import plain_title
from qagn.corpus.titles import Page, Pages
from qagn.errors import RecordError
from qagn.records.record import Record, Refusal

MOST_SUPPORTS, LINKS_FOLLOWED, COMMONEST_OBJECTS = 6, 2, 8

Search = Callable[[list[str], int], list[list[int]]]  # questions and how many passages, to their numbers


class Completer:
    """Safe to share between threads. What a record already has is kept."""

    def __init__(self, corpus: Corpus | None, facts: Sequence[Fact], *, search: Search | None = None) -> None:
        """Without `search`, a record gets supports only by following links from its subject's page."""
        self._pages, self._search = None if corpus is None else Pages(corpus), search
        self._objects = KnownObjects((fact.relation, fact.object) for fact in facts)
        self._gatherer = Gatherer(self._pages, self._objects.mentioned_in) if self._pages else None
        counts: dict[str, Counter[int]] = defaultdict(Counter)
        for fact in facts:
            counts[fact.relation][self._objects.numbers[fact.object]] += 1
        # A text seldom spells out the commonest: "American" is all that it says of the United States of America.
        self._commonest = {name: [n for n, _ in c.most_common(COMMONEST_OBJECTS)] for name, c in counts.items()}

    def __call__(self, records: Sequence[Record]) -> list[Record | Refusal]:
        if self._pages is None:
            return list(records)
        completed: list[Record | Refusal] = []
        searching: dict[int, tuple[Record, Page | None]] = {}
        for record in records:
            try:
                home = None if record.supports or record.is_english else _home_of(record.subject, self._pages)
            except RecordError as error:
                completed.append(record.refuse(error))
                continue
            if record.supports:
                record = self._with_candidates(record)
            elif home is not None and self._wanted(record) and not record.names:
                record = self._by_links(record, home)
            else:
                searching[len(completed)] = (record, None if home is None else self._pages.page(home))
            completed.append(record)
        if searching and self._search:
            found = self._search([record.query for record, _ in searching.values()], MOST_SUPPORTS)
            for (at, (record, page)), numbers in zip(searching.items(), found, strict=True):
                completed[at] = self._by_search(record, page, list(map(self._pages.corpus.passage, numbers)))
        return completed

    def _wanted(self, record: Record) -> set[int]:
        return self._objects.of_relation.get(relation_key(record.relation), set())

    def _by_links(self, record: Record, home: int) -> Record:
        """As the questions that teach a model to complete facts were made."""
        assert self._pages and self._gatherer
        limits = {"most_supports": MOST_SUPPORTS, "links_followed": LINKS_FOLLOWED}
        pages, found = self._gatherer.gather(self._pages.linked(home), self._wanted(record), **limits)
        return self._offering(_supported(record, pages, pages[0]), found)

    def _by_search(self, record: Record, home: Page | None, passages: list[Passage]) -> Record | Refusal:
        if home is None and not passages:
            return record.refuse(RecordError("no_document", "no document of the corpus has any word of the question"))
        others = [p for p in passages if home is None or (p.document, p.title) != (home.document, home.title)]
        supports: list[Page | Passage] = [*others] if home is None else [home, *others]
        return self._with_candidates(_supported(record, supports[:MOST_SUPPORTS], home))

    def _with_candidates(self, record: Record) -> Record:
        if record.names:
            return record
        if wanted := self._wanted(record):
            mentioned = {number for text in record.supports for number in self._objects.mentioned_in(text)}
            return self._offering(record, sorted(mentioned & wanted))
        return record

    def _offering(self, record: Record, objects: list[int]) -> Record:
        numbers = dict.fromkeys([*objects, *self._commonest[relation_key(record.relation)]])
        names = tuple(self._objects.names[number] for number in numbers)
        return replace(record, candidates=names, names=names)


def _supported(record: Record, supports: Sequence[Page | Passage], home: Page | None) -> Record:
    return replace(
        record,
        query=record.query if home is None else f"{record.relation} {plain_title(home.title)[0]}",
        supports=tuple(support.text for support in supports),
        titles=tuple(support.title for support in supports),
        documents=tuple(support.document for support in supports),
        chains=None,
    )


def _home_of(subject: str, pages: Pages) -> int | None:
    """The subject's own page; or None, where it has none but some passage names it."""
    spellings = dict.fromkeys([subject, subject.replace("_", " ")])  # the second as a file's name or a link has it
    for spelling in spellings:
        if (number := pages.find(spelling)) is not None:
            return number
    if len(set(namesakes := pages.namesakes(subject))) > 1:
        raise RecordError("no_document", f"{subject!r} may be {' or '.join(map(repr, namesakes))}; give its title")
    if not namesakes and not any(pages.corpus.mentioning(spelling, 1) for spelling in spellings):
        raise RecordError("no_document", f"no document of the corpus names {subject[:200]!r}")
    return None
