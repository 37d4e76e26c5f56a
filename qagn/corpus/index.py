"""A corpus, indexed: its passages, their words for BM25, and their names and links."""

import contextlib
import functools
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
import platformdirs
from numpy.typing import NDArray

from qagn import _core
from qagn.corpus.documents import Passage, read_passages
from qagn.corpus.documents.passages import Skipped
from qagn.corpus.index_file import Arrays, Spool, arrays_of, is_index, read_index, write_index
from qagn.corpus.indexing import decode_passage, index_passages
from qagn.errors import InputError, SkippedDocumentWarning
from qagn.records.files import StrPath, display_name, require_readable
from qagn.records.progress import Progress

_MOST_CHECKED_FOR_A_MENTION = 2000


def _warn(message: str) -> None:
    warnings.warn(message, SkippedDocumentWarning, stacklevel=2)


class Corpus:
    """Safe to share between threads. Passages are numbered from 0, in the order in which they were read."""

    def __init__(self, source: Any, skipped: Skipped = _warn) -> None:
        """`source` is an index file, or any documents: a path, a list or a DataFrame.

        Documents are indexed here and now, and nothing of that index outlives the process.
        """
        if isinstance(source, str | os.PathLike) and is_index(source):
            self._open(read_index(source))
        else:
            self._open(arrays_of(_index(source, skipped, None)))

    @classmethod
    def of_passages(cls, passages: Iterable[Passage]) -> Self:
        corpus = cls.__new__(cls)
        corpus._open(arrays_of(index_passages(passages)))
        return corpus

    def _open(self, arrays: Arrays) -> None:
        self._arrays, self.core = arrays, _core.Index(arrays)
        self._packed, self._offsets = arrays["passages"].data, arrays["passage_offsets"].data.cast("B").cast("q")

    def __getstate__(self) -> Arrays:
        return self._arrays

    def __setstate__(self, arrays: Arrays) -> None:
        self._open(arrays)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def passage(self, number: int) -> Passage:
        return decode_passage(self._packed[self._offsets[number] : self._offsets[number + 1]])

    def titled(self, name: str) -> list[int]:
        """The passages with this title, with or without its qualifier. Case, accents and punctuation don't count."""
        return self.core.titled(self.core.name(name))

    def opening_with(self, name: str) -> list[int]:
        """The passages whose first words give this as their topic's name, where it isn't their title."""
        return self.core.opening_with(self.core.name(name))

    def mentioning(self, name: str, most: int = 20, preferring: str = "") -> list[int]:
        """The passages whose title or text has this name, in any case, best first by BM25 for it and `preferring`."""
        terms = self.core.word_terms(name)
        if not terms or min(terms) < 0:
            return []
        holders, finder, found = self._holding(terms), _core.NameFinder([name]), []
        scores = self.bm25([*terms, *(term for term in self.core.word_terms(preferring) if term >= 0)])[holders]
        for number in holders[np.argsort(-scores, kind="stable")[:_MOST_CHECKED_FOR_A_MENTION]]:
            passage = self.passage(number)
            if finder.find(passage.title) or finder.find(passage.text):
                found.append(int(number))
                if len(found) == most:
                    break
        return found

    def may_mention(self, name: str) -> bool:
        """Whether some passage has all its words, in any order. True where they are too common to be indexed."""
        terms = self.core.word_terms(name)
        return not terms or (min(terms) >= 0 and len(self._holding(terms)) > 0)

    def _holding(self, terms: Sequence[int]) -> NDArray[np.integer]:
        offsets, postings = self._arrays["posting_offsets"], self._arrays["postings"]
        holders, *others = sorted((postings[offsets[term] : offsets[term + 1]] for term in terms), key=len)
        for other in others:
            holders = holders[other.take(other.searchsorted(holders), mode="clip") == holders]
        return holders

    def bm25(self, terms: Sequence[int]) -> NDArray[np.float32]:
        """A score for every passage."""
        if not terms:
            return np.zeros(len(self), np.float32)
        scores: NDArray[np.float32] = self._searcher.get_scores_from_ids(terms)
        return scores

    @functools.cached_property
    def _searcher(self) -> Any:
        """bm25s's own indexing holds every token in memory, so it gets the core's matrix, as if it had loaded it."""
        import bm25s

        searcher, arrays = bm25s.BM25(), self._arrays
        matrix = {"data": arrays["weights"], "indices": arrays["postings"], "indptr": arrays["posting_offsets"]}
        searcher.scores, searcher.nonoccurrence_array = matrix | {"num_docs": len(self)}, None
        return searcher


def save_index(source: Any, path: StrPath, skipped: Skipped, progress: Progress) -> int:
    """Returns the number of passages."""
    if isinstance(source, str | os.PathLike) and is_index(source):
        raise InputError(f"{display_name(source)}: is an index already; name the documents")
    spools = _index(source, skipped, progress)
    write_index(spools, path)
    return spools["passage_offsets"].size // 8 - 1


def _index(source: Any, skipped: Skipped, progress: Progress | None) -> dict[str, Spool]:
    is_path = isinstance(source, str | os.PathLike)
    if is_path:
        require_readable([source])
    _remove_cached_texts()

    def passages() -> Iterator[Passage]:
        passage = None
        for passage in read_passages(source, skipped):
            yield passage
        if passage is None:
            raise InputError(f"{display_name(source) + ': ' if is_path else ''}the corpus has no documents")

    return index_passages(passages(), progress)


def _remove_cached_texts() -> None:
    """qagn 0.1 kept the full text of every corpus in the user's cache folder, for good."""
    folder = platformdirs.user_cache_path("qagn") / "corpora"
    for suffix in ("sqlite", "draft", "lock"):
        for file in folder.glob(f"{'[0-9a-f]' * 32}.{suffix}"):
            with contextlib.suppress(OSError):
                file.unlink()
    with contextlib.suppress(OSError):
        folder.rmdir()
