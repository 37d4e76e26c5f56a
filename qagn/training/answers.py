"""What the generative reader's training adds: reference answers as labels, and a vocabulary counted from them."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from qagn import _core
from qagn.commonsense.conceptnet import ConceptNet
from qagn.commonsense.numberbatch import read_vectors
from qagn.encoders.excerpts import END, Excerpts
from qagn.errors import InputError, RecordError
from qagn.graph.builder import Batch
from qagn.graph.graphs import Graphs, level_of, offsets_of
from qagn.models.config import Architecture
from qagn.models.vocabulary import Vocabulary, keep_conceptnet
from qagn.records.files import display_name
from qagn.records.record import Record, Refusal
from qagn.training.presets import Training
from qagn.training.questions import Questions

_LEVELS_READ = ("record", "token", "question", "path", "answer")
_MOST_REFERENCES, _MOST_OTHER_PATHS = 8, 4096


class References:
    """Labels batches. It counts each word once a context, so that one story's names don't fill the vocabulary."""

    def __init__(self, excerpts: Excerpts) -> None:
        self._excerpts = excerpts
        self._spellings: dict[int, str] = {}
        self._written: set[tuple[int, int]] = set()  # context and word
        self._contexts: set[int] = set()
        self._read: Counter[int] = Counter()

    def __call__(self, batch: Batch, refused: Callable[[Refusal], None]) -> Graphs | None:
        answers = [self._answers(entry, refused) for entry in batch.entries]
        answers = [found for found, entry in zip(answers, batch.entries, strict=True) if isinstance(entry, Record)]
        if not any(answers):
            return None
        columns = {name: values for name, values in batch.graphs.columns.items() if level_of(name) in _LEVELS_READ}
        columns["answer_words"] = self._excerpts.words_of([answer for found in answers for answer in found])
        columns["answer_offsets"] = offsets_of(np.array(list(map(len, answers))))
        columns["record_constructed"] = np.array([r.constructed for r in batch.records], np.uint8)
        columns["node_offsets"] = columns["json_offsets"] = np.zeros(len(answers) + 1, np.int64)
        usable = np.flatnonzero(list(map(len, answers)))
        for index in usable.tolist():
            self._count(Graphs(columns).slice(index, index + 1), batch.records[index], answers[index])
        return Graphs(columns).take(usable)

    def assign(self, vocabulary: Vocabulary, most_written: int) -> None:
        counts = Counter(word for _, word in self._written)
        written = {word: self._spellings[word] for word in _commonest(counts)[: most_written - 2]}
        vocabulary.assign(written, [word for word in _commonest(self._read) if word not in written])

    def _answers(self, entry: Record | Refusal, refused: Callable[[Refusal], None]) -> list[str]:
        if isinstance(entry, Refusal):
            refused(entry)
            return []
        try:
            # A sentence's full stop is no part of the answer.
            if not (answers := list(filter(None, (answer.strip().removesuffix(".") for answer in entry.answers)))):
                raise RecordError("no_answer", 'the record has no "answer"')
        except RecordError as error:
            refused(entry.refuse(error))
            return []
        return list(dict.fromkeys(answers))[:_MOST_REFERENCES]

    def _count(self, graph: Graphs, record: Record, answers: list[str]) -> None:
        context = hash(record.supports)
        for answer in answers:
            tokens = _core.tokens([answer])
            for word, (start, end) in zip(tokens.hashes[:, 0].tolist(), tokens.spans.tolist(), strict=True):
                self._spellings.setdefault(word, answer[start:end].lower())
                self._written.add((context, word))
        if context not in self._contexts:
            self._contexts.add(context)
            read = [graph["token_hashes"][:, 0], graph["question_hashes"][:, 0], graph.columns.get("path_words", ())]
            self._read.update({word for words in read for word in np.ravel(words).tolist()} - {0, END})


def _commonest(counts: Counter[int]) -> list[int]:
    return sorted(counts, key=lambda word: (-counts[word], word))


@torch.no_grad()
def _start_from_numberbatch(vocabulary: Vocabulary, path: str) -> None:
    """The vectors are scaled to the size of the other embeddings."""
    if not (vectors := dict(read_vectors(path, set(vocabulary.hashes.tolist())))):
        raise InputError(f"{display_name(path)}: it has a vector for none of the questions' words")
    found, weight = torch.from_numpy(np.stack(list(vectors.values()))), vocabulary.embedding.weight
    weight[vocabulary.look_up(torch.tensor(list(vectors)))] = found * weight.std() / found.std().clamp(min=1e-9)


def prepare_reader(
    reader: Any,
    references: References,
    conceptnet: ConceptNet | None,
    questions: Questions,
    architecture: Architecture,
    settings: Training,
) -> None:
    """All that a new reader takes from its data before any gradient."""
    decoder, commonsense = reader.network.decoder, reader.network.commonsense
    references.assign(decoder.vocabulary, decoder.written)
    if settings.numberbatch:
        _start_from_numberbatch(decoder.vocabulary, settings.numberbatch)
    if conceptnet is not None:
        keep_conceptnet(commonsense, conceptnet)
    if architecture.commonsense == "random":
        paths = np.random.default_rng(settings.seed).permutation(questions.store.column("path_words"))
        commonsense.others = torch.from_numpy(paths[:_MOST_OTHER_PATHS].copy())
