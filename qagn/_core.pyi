"""The C++ core in csrc/. Text offsets count code points, as Python's do."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from qagn.records.record import Record

COLUMNS: tuple[str, ...]  # all that the builder can make
GRAPH_COLUMNS: tuple[str, ...]  # those that it always makes
FEATURES: dict[str, dict[str, str]]  # for each column of features: their names, in order, and their meanings
NAME_KEYS: int
TOKEN_KINDS: int
MOST_LEAD_WORDS: int
MOST_RECORD_BYTES: int
MOST_NESTING: int

_Array = NDArray[Any]

class Parts:
    """What the builder must do for a model that reads these columns."""

    def __init__(self, columns: set[str], coreference: bool, /) -> None: ...

def build(
    records: list[Record], row_budget: int, parts: Parts, /
) -> tuple[dict[str, _Array], int, list[tuple[int, str]]]:
    """Build records, until nodes and names fill the budget.

    Returns the columns, how many records were taken, and the index and cause of each that is past a limit.
    """

def narrow_adjacency(
    offsets: _Array, document: _Array, entity: _Array, chain: _Array, exact: _Array, relation: int, most_nodes: int, /
) -> tuple[_Array, _Array, _Array]:
    """indptr (int32), indices (uint16) and edge offsets of one relation, for the graphs of at most `most_nodes`."""

def wide_adjacency(
    offsets: _Array, document: _Array, entity: _Array, chain: _Array, exact: _Array, relation: int, most_nodes: int, /
) -> tuple[_Array, _Array, _Array]:
    """As narrow_adjacency, with int64 indptr and int32 indices."""

def word_hashes(texts: list[str], /) -> tuple[_Array, _Array]:
    """The [words, 5] word and subword hashes of all the texts, and how many words each has."""

class Tokens:
    """Some texts' tokens, punctuation included, end to end. All but `counts` have a row for each token."""

    counts: _Array  # how many each text has
    hashes: _Array  # [tokens, 5]: the word's, then its subwords'
    spans: _Array  # [tokens, 2]: start and end in its text
    stem: _Array
    sentence: _Array  # its number in its text
    is_content: _Array  # neither punctuation nor a function word
    is_capital: _Array
    is_punctuation: _Array

def tokens(texts: list[str], /) -> Tokens: ...
def sentences(text: str, /) -> list[tuple[int, int]]:
    """The start and end of each."""

def split_articles(text: str, /) -> list[str]:
    """The documents that were joined into this text, as far as their openings show."""

def name_hash(text: str, /) -> int:
    """Equal for names that differ only in case, accents or spacing."""

def references(text: str, /) -> list[tuple[int, int, int]]:
    """The start, end and chain of every name, and of every phrase that the rules tie to one."""

def names(text: str, /) -> list[str]:
    """The proper names in the text, in order."""

def is_english(question: str, /) -> bool:
    """False where a `question` is really a query."""

class NameFinder:
    def __init__(self, names: list[str], /) -> None: ...
    def first_alike(self, name: int, /) -> int: ...
    def find(self, text: str, /) -> list[tuple[int, int, int]]:
        """The name (the first of those alike), start and end of every mention, by end and then longest first."""

class ConceptGraph:
    def __init__(self, concepts: list[str], triples: _Array, /) -> None: ...
    def mentioned(self, text: str, /) -> list[int]: ...
    def paths(self, records: list[tuple[str, Sequence[str]]], longest: int, /) -> tuple[_Array, _Array]:
        """The [paths, 9] steps of each (question, context) record's paths, and how many each has."""

class Splitter:
    def feed(self, data: bytes, /) -> list[tuple[bytes, int, int]]:
        """The text, line and fault (0 none, 1 too large, 2 too deep) of each record that these bytes complete."""
    def finish(self) -> list[tuple[bytes, int, int]]: ...
    @property
    def inside_array(self) -> bool: ...
    @property
    def line(self) -> int: ...

class TextStore:
    def text(self, number: int, /) -> str: ...

def plain_records(contents: tuple[object, ...], /) -> tuple[TextStore, *tuple[list[Any], ...]]:
    """Reads the JSON texts that are plain records, as csrc/plain_record.h defines those.

    The store holds each one's candidates, its supports, and then its JSON with null for the supports. The lists give
    each one's id, query (None where it isn't plain), is_question, first text, and counts of candidates and supports.
    """

def pick(sequences: list[Sequence[Any]], indices: _Array, offsets: _Array, /) -> list[Any]:
    """Of sequence i, the items at indices[offsets[i]:offsets[i + 1]], end to end."""

def quotes(supports: tuple[Sequence[str], ...], places: _Array, /) -> tuple[list[str], list[str]]:
    """The text at each place, and the sentence that holds it. places: [n, 3], a support, a start and an end."""

NEIGHBOURS_IN_MEANING: int

_PassageTexts = tuple[str, str, str, str, tuple[str, ...]]  # document, title, title less its qualifier, text, links

def word_keys(texts: list[str], /) -> _Array:
    """The index's key of every token. A word's inflections share one."""

def retrieval_graph_type() -> Any:
    """The structured NumPy type of csrc/retrieval_graph.h's RetrievalGraph."""

class Indexer:
    """csrc/indexer.h gives the order of the calls."""

    def learn_names(self, block: list[_PassageTexts], /) -> None: ...
    def enter(self, block: list[_PassageTexts], /) -> _Array: ...
    def close(self) -> dict[str, _Array]: ...
    def begin_postings(self, first_term: int, stop_term: int, /) -> None: ...
    def post(self, entries: _Array, /) -> None: ...
    def end_postings(self) -> tuple[_Array, _Array]:
        """The passages and BM25 weights of the range's terms."""

class Index:
    """Reads the arrays where they lie. A term that the index lacks is -1."""

    def __init__(self, arrays: dict[str, _Array], /) -> None: ...
    def name(self, text: str, /) -> int: ...
    def titled(self, name: int, /) -> list[int]: ...
    def opening_with(self, name: int, /) -> list[int]: ...
    def first_passage(self, document: str, /) -> int | None: ...
    def word_terms(self, text: str, /) -> list[int]:
        """Of its content words."""
    def title_mentions(self, text: str, /) -> list[tuple[int, int, int]]:
        """The name, start and end of each, by start and then shortest first."""

class Thesaurus:
    def __init__(self, keys: _Array, rarities: _Array, neighbours: _Array, likenesses: _Array, /) -> None: ...

class QuestionTerms:
    def __init__(self, question: str, index: Index, thesaurus: Thesaurus, /) -> None: ...
    @property
    def searched(self) -> list[int]:
        """The terms for BM25."""
    def fill_graph(self, bm25: _Array, graphs: _Array, row: int, /) -> None:
        """Gathers passages, given a score for each in the index, and describes them in a zeroed row of `graphs`."""
