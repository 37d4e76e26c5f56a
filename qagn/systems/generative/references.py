"""What the generative reader's training adds: reference answers as labels, and a vocabulary counted from them."""

from collections import Counter

import numpy as np
import torch

from qagn import _core
from qagn.errors import InputError, RecordError
from qagn.graph.batch import Batch
from qagn.graph.columns import Columns, level_of, offsets_of
from qagn.records.files import display_name
from qagn.records.record import Record
from qagn.systems.generative.excerpts import END, Excerpts
from qagn.systems.generative.numberbatch import read_vectors
from qagn.systems.generative.vocabulary import Vocabulary
from qagn.systems.system import Refuse

_LEVELS_READ = ("record", "token", "question", "path", "answer")
_MOST_REFERENCES = 8


class References:
    """Labels batches. It counts each word once a context, so that one story's names don't fill the vocabulary."""

    def __init__(self, excerpts: Excerpts) -> None:
        self._excerpts = excerpts
        self._spellings: dict[int, str] = {}
        self._written: set[tuple[int, int]] = set()  # context and word
        self._contexts: set[int] = set()
        self._read: Counter[int] = Counter()

    def label(self, batch: Batch, refuse: Refuse, *, counting: bool) -> Columns:
        answers = [self._answers(record, refuse) for record in batch.records]
        columns = {name: values for name, values in batch.columns.arrays.items() if level_of(name) in _LEVELS_READ}
        columns["answer_words"] = self._excerpts.words_of([answer for found in answers for answer in found])
        columns["answer_offsets"] = offsets_of(np.array(list(map(len, answers))))
        columns["record_constructed"] = np.array([r.constructed for r in batch.records], np.uint8)
        usable = np.flatnonzero(list(map(len, answers)))
        for index in usable.tolist() if counting else ():
            self._count(Columns(columns).slice(index, index + 1), batch.records[index], answers[index])
        return Columns(columns).take(usable)

    def assign(self, vocabulary: Vocabulary, most_written: int) -> None:
        counts = Counter(word for _, word in self._written)
        written = {word: self._spellings[word] for word in _commonest(counts)[: most_written - 2]}
        vocabulary.assign(written, [word for word in _commonest(self._read) if word not in written])

    def _answers(self, entry: Record, refuse: Refuse) -> list[str]:
        try:
            # A sentence's full stop is no part of the answer.
            if not (answers := list(filter(None, (answer.strip().removesuffix(".") for answer in entry.answers)))):
                raise RecordError("no_answer", 'the record has no "answer"')
        except RecordError as error:
            refuse(entry.refuse(error))
            return []
        return list(dict.fromkeys(answers))[:_MOST_REFERENCES]

    def _count(self, graph: Columns, record: Record, answers: list[str]) -> None:
        context = hash(record.supports)
        for answer in answers:
            tokens = _core.tokens([answer])
            for word, (start, end) in zip(tokens.hashes[:, 0].tolist(), tokens.spans.tolist(), strict=True):
                self._spellings.setdefault(word, answer[start:end].lower())
                self._written.add((context, word))
        if context not in self._contexts:
            self._contexts.add(context)
            read = [graph["token_hashes"][:, 0], graph["question_hashes"][:, 0], graph.arrays.get("path_words", ())]
            self._read.update({word for words in read for word in np.ravel(words).tolist()} - {0, END})


def _commonest(counts: Counter[int]) -> list[int]:
    return sorted(counts, key=lambda word: (-counts[word], word))


@torch.no_grad()
def start_from_numberbatch(vocabulary: Vocabulary, path: str) -> None:
    """The vectors are scaled to the size of the other embeddings."""
    if not (vectors := read_vectors(path, set(vocabulary.hashes.tolist()))):
        raise InputError(f"{display_name(path)}: it has a vector for none of the questions' words")
    found, weight = torch.from_numpy(np.stack(list(vectors.values()))), vocabulary.embedding.weight
    weight[vocabulary.look_up(torch.tensor(list(vectors)))] = found * weight.std() / found.std().clamp(min=1e-9)
