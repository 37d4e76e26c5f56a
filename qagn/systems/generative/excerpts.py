"""What the generative reader reads: the question, the sentences of the context that bear on it, and its paths."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qagn import _core
from qagn.encoders.contextual import ContextualEncoder, query_text
from qagn.graph.batch import Batch
from qagn.graph.columns import Array, offsets_of
from qagn.records.record import Record
from qagn.systems.generative.paths import PathFinder
from qagn.systems.generative.shortlist import Passage, best_that_fit, sentence_starts, shortlist

END = 1  # the hash of the token that closes every context, question and answer; 0 is padding
FEATURES = 14
_MOST_QUESTION_TOKENS = 64


class Text(NamedTuple):
    """One row a token."""

    hashes: Array  # the word's, then its subwords'
    spans: Array  # support, start and end
    stem: Array
    sentence: Array
    is_content: Array
    is_capital: Array
    is_punctuation: Array
    vectors: Array  # float16; of width 0 without a contextual encoder


class Excerpts:
    def __init__(
        self,
        contextual: ContextualEncoder | None,
        paths: PathFinder | None,
        *,
        context_tokens: int,
        answer_tokens: int,
    ) -> None:
        self.contextual, self.paths = contextual, paths
        self.context_tokens, self.answer_tokens = context_tokens, answer_tokens

    def columns(self, batch: Batch) -> dict[str, Array]:
        records = batch.records
        questions = list(map(query_text, records))
        contexts = [shortlist(q, r.supports, self.context_tokens) for q, r in zip(questions, records, strict=True)]
        texts = self._split(list({*questions, *(passage.text for passages in contexts for passage in passages)}))
        read = []
        for question, passages in zip(questions, contexts, strict=True):
            asked = Text(*(column[:_MOST_QUESTION_TOKENS] for column in texts[question]))
            read.append(_excerpt(asked, _joined(passages, texts, asked), self.context_tokens))
        columns = {"name_words": self.words_of([name for record in records for name in (*record.names, "")])}
        for place, level in enumerate(("question", "token")):
            parts = [_closed(*pair[place]) for pair in read]
            columns[f"{level}_offsets"] = offsets_of(np.array([len(part["hashes"]) for part in parts]))
            columns |= {f"{level}_{name}": np.concatenate([part[name] for part in parts]) for name in parts[0]}
        # The builder knows a question by its subject and candidates, which a story's questions would share.
        for name in ("record_fingerprint", "record_question"):
            known_by = zip(records, batch.columns[name], strict=True)
            columns[name] = np.array([built if r.names else _fingerprint(r) for r, built in known_by])
        return columns | (self.paths.columns(questions, [r.supports for r in records]) if self.paths else {})

    def words_of(self, answers: Sequence[str]) -> Array:
        """[answers, answer tokens + 1]: the hashes of each one's tokens, then END if that fits, then zeros."""
        tokens = _core.tokens(list(answers))
        hashes, lengths = tokens.hashes, tokens.counts
        places = np.arange(self.answer_tokens + 1)
        words = np.append(hashes[:, 0], 0).take(offsets_of(lengths)[:-1, None] + places, mode="clip")
        return np.where(places < lengths[:, None], words, END * (places == lengths[:, None]))

    def _split(self, texts: list[str]) -> dict[str, Text]:
        tokens = _core.tokens(texts)
        encoded = dict(self.contextual.encode(texts)) if self.contextual else {}
        split, offsets = {}, offsets_of(tokens.counts)
        for text, start, stop in zip(texts, offsets, offsets[1:], strict=False):
            rows = slice(start, stop)
            vectors = np.zeros((stop - start, self.contextual.width if self.contextual else 0), np.float16)
            vectors = encoded[text].means(*tokens.spans[rows].T) if text in encoded else vectors
            named = {name: getattr(tokens, name)[rows] for name in Text._fields if name != "vectors"}
            split[text] = Text(**named | {"spans": np.pad(named["spans"], [(0, 0), (1, 0)]), "vectors": vectors})
        return split


def _joined(passages: list[Passage], texts: dict[str, Text], like: Text) -> Text:
    """With spans in their supports, and with sentences numbered through the context."""
    parts = [texts[passage.text] for passage in passages]
    joined = Text(*(np.concatenate([empty[:0], *columns]) for empty, *columns in zip(like, *parts, strict=True)))
    number = np.repeat(np.arange(len(parts)), [len(part.spans) for part in parts])
    origins = np.array([(support, start, start) for support, start, _ in passages], joined.spans.dtype).reshape(-1, 3)
    sentence = np.searchsorted(sentence_starts(number, joined.sentence), np.arange(len(number)), "right") - 1
    return joined._replace(spans=joined.spans + origins[number], sentence=sentence)


def _excerpt(question: Text, context: Text, most_tokens: int) -> tuple[tuple[Text, Array], tuple[Text, Array]]:
    """The question and the best sentences that fit, in their own order, each with its tokens' features."""
    if not len(context.hashes):
        return (question, np.zeros((len(question.hashes), FEATURES))), (context, np.zeros((0, FEATURES)))
    sentence = context.sentence
    starts = np.flatnonzero(np.diff(sentence, prepend=-1))
    same_word = context.hashes[:, :1] == question.hashes[:, 0]  # [context, question], as are the next two
    same_stem = context.stem[:, None] == question.stem
    similar = _unit(context.vectors) @ _unit(question.vectors).T

    # A sentence scores for each question word that it holds or comes near, the more the rarer that word.
    held = np.maximum.reduceat(same_stem, starts)
    rarity = np.log1p(len(starts) / (held.sum(0) + 1)) * (0.15 + question.is_content)
    rarity = rarity / max(rarity.sum(), 1e-9)
    overlap, nearness = held @ rarity, np.maximum.reduceat(similar, starts) @ rarity
    score = overlap + 2 * nearness
    score = score - score.min()
    kept = np.flatnonzero(np.isin(sentence, best_that_fit(score, np.diff(starts, append=len(sentence)), most_tokens)))

    _, word, counts = np.unique(context.hashes[:, 0], return_inverse=True, return_counts=True)
    by_sentence = [2 * overlap, 2 * nearness, 2 * (score - score.max()), 1 / (1 + np.argsort(np.argsort(-score)))]
    by_token = [np.log(counts[word]) / 2, (same_stem @ rarity) * 4, sentence / len(starts)]
    extras = [*(column[sentence[kept]] for column in by_sentence), *(column[kept] for column in by_token)]
    excerpt = Text(*(column[kept] for column in context))
    matches = (same_word[kept], same_stem[kept], similar[kept])
    after_gap = (np.diff(kept, prepend=-2) > 1) + (np.diff(sentence[kept], prepend=-1) > 0) * 1.0
    return (
        (question, _features(question, [match.T for match in matches], [rarity * 4, held[score.argmax()]])),
        (excerpt, _features(excerpt, matches, [*extras, after_gap])),
    )


def _features(text: Text, matches: Sequence[Array], extras: list[Array]) -> Array:
    best = [match.max(1, initial=0) for match in matches]
    features = np.column_stack(
        [text.is_content, text.is_capital, text.is_punctuation, best[0], best[1], 2 * best[2], *extras]
    )
    return np.pad(features, [(0, 0), (0, FEATURES - features.shape[1])])


def _unit(vectors: Array) -> Array:
    vectors = vectors.astype(np.float32)
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)


def _closed(text: Text, features: Array) -> dict[str, Array]:
    """With END after the last token, so that no sequence is empty."""
    columns = {"hashes": text.hashes, "spans": text.spans, "vectors": text.vectors, "features": features.astype("f2")}
    return {
        name: np.concatenate([values, np.full((1, values.shape[1]), END * (name == "hashes"), values.dtype)])
        for name, values in columns.items()
        if values.shape[1]
    }


def _fingerprint(record: Record) -> int:
    hashes = np.array([_core.name_hash(text) for text in (record.query, *record.supports[:1])])
    return int.from_bytes(hashlib.blake2b(hashes.astype("<i8").tobytes(), digest_size=8).digest(), signed=True)
