"""Chooses the passages of a long context that are worth encoding, which costs far more than all else."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qagn import _core
from qagn.graph.columns import Array

# In characters, which bound the encoder's work in any script.
_MOST_WHOLE, _PASSAGE, _FOR_EACH_TOKEN_READ = 32_000, 500, 40
_MOST_SENTENCE_TOKENS = 64


class Passage(NamedTuple):
    support: int
    start: int
    text: str


def shortlist(question: str, supports: Sequence[str], tokens_read: int) -> list[Passage]:
    """In the context's order. A context of ordinary length is kept whole, as a passage for each support."""
    room = _FOR_EACH_TOKEN_READ * tokens_read
    if sum(map(len, supports)) <= max(_MOST_WHOLE, room):
        return [Passage(number, 0, text) for number, text in enumerate(supports)]
    asked, tokens = _core.tokens([question]), _core.tokens(list(supports))
    support, (starts, ends) = np.repeat(np.arange(len(supports)), tokens.counts), tokens.spans.T
    if not len(sentences := sentence_starts(support, tokens.sentence)):
        return []
    # A passage is the sentences that start within one stretch of a support.
    firsts = sentences[_changes(support[sentences]) | _changes(starts[sentences] // _PASSAGE)]
    support, starts, ends = support[firsts], starts[firsts], np.maximum.reduceat(ends, firsts)
    ends = np.minimum(ends, starts + 4 * _PASSAGE)  # a token may be of any length

    score, stems = np.zeros(len(firsts)), tokens.stem
    for stem in np.unique(asked.stem[asked.is_content > 0])[:_MOST_SENTENCE_TOKENS]:
        held = np.maximum.reduceat(stems == stem, firsts)
        score += held * np.log1p(len(firsts) / (held.sum() + 1))
    kept = best_that_fit(score, ends - starts, room)
    places = zip(support[kept].tolist(), starts[kept].tolist(), ends[kept].tolist(), strict=True)
    return [Passage(number, start, supports[number][start:end]) for number, start, end in places]


def sentence_starts(text: Array, sentence: Array) -> Array:
    """The first token of each sentence, given each token's text and sentence. A long one counts as several."""
    places = np.arange(len(text))
    first = np.maximum.accumulate(places * (_changes(text) | _changes(sentence)))
    return np.flatnonzero((places - first) % _MOST_SENTENCE_TOKENS == 0)


def best_that_fit(score: Array, sizes: Array, room: int) -> Array:
    """The best of some consecutive pieces of text, in their own order. Each shares in its neighbours' scores."""
    around = np.pad(score, 1)
    order = np.argsort(-np.round(score + 0.25 * (around[:-2] + around[2:]), 3), kind="stable")
    return np.sort(order[sizes[order].cumsum() <= room])


def _changes(values: Array) -> Array:
    return np.asarray(np.diff(values, prepend=-1) != 0)
