"""Labelled graphs, built once into a scratch store and then read in shuffled blocks, so that any number fit."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from qagn import _core
from qagn.errors import InputError, RecordError
from qagn.graph.builder import Batch, Encoder
from qagn.graph.graphs import Array, Graphs, offsets_of
from qagn.graph.source import batches_of, open_chunks
from qagn.graph.store import GraphStore
from qagn.graph.store_writer import StoreWriter
from qagn.records.files import StrPath, display_name
from qagn.records.record import Record, Refusal

_BLOCK = 64  # records that are read together
_SHUFFLED_BLOCKS, _SHUFFLED_BYTES = 96, 96 << 20  # the most that are mixed at once
_PAPERS_MOST_NODES = 500
FILTERED = "filtered"  # the code of a question that is left out by choice, and not for a fault

Labeller = Callable[[Batch, Callable[[Refusal], None]], Graphs | None]


class Questions:
    def __init__(self, path: Path) -> None:
        self.store = GraphStore(path)
        self.facts_counted = False  # whether the statistics hold the facts that the constructed ones stand for
        self._any_real = not self.store.column("record_constructed").all()

    @classmethod
    def build(
        cls,
        inputs: Sequence[StrPath],
        path: Path,
        *,
        coreference: bool,
        encoder: Encoder | None = None,
        label: Labeller | None = None,
        refused: Callable[[Refusal], None],
    ) -> "Questions":
        count = 0
        with StoreWriter(path, coreference=coreference, compress=False) as writer:
            for chunk in open_chunks(inputs):
                for batch in batches_of(chunk, coreference=coreference, encoder=encoder.name if encoder else None):
                    if (graphs := (label or mark_answers)(batch.encoded(encoder), refused)) is not None:
                        writer.append(graphs)
                        count += len(graphs)
        if not count:
            raise InputError(f"{', '.join(map(display_name, inputs))}: no record has an answer that can be trained on")
        return cls(path)

    def __len__(self) -> int:
        return len(self.store)

    def blocks(self) -> Iterator[Graphs]:
        return (self._block(start) for start in range(0, len(self), _BLOCK))

    def epoch(self, real_repeats: int) -> list[int]:
        """The start of each block that an epoch shows."""
        constructed = self.store.column("record_constructed")
        repeats = real_repeats if constructed.any() else 1
        starts = range(0, len(self), _BLOCK)
        return [s for s in starts for _ in range(1 if constructed[s : s + _BLOCK].mean() > 0.5 else repeats)]

    def steps(self, real_repeats: int, batch_size: int) -> int:
        return -(-sum(min(_BLOCK, len(self) - start) for start in self.epoch(real_repeats)) // batch_size)

    def shuffled(self, real_repeats: int, batch_size: int, generator: np.random.Generator) -> Iterator[Graphs]:
        starts = generator.permutation(self.epoch(real_repeats))
        left_over: list[Graphs] = []
        block_bytes = os.path.getsize(self.store.path) * _BLOCK // len(self)
        for group in np.array_split(
            starts, -(-len(starts) // np.clip(_SHUFFLED_BYTES // block_bytes, 2, _SHUFFLED_BLOCKS))
        ):
            pool = Graphs.join([*left_over, *map(self._block, group)])
            pool = pool.take(generator.permutation(len(pool)))
            whole = len(pool) - len(pool) % batch_size
            yield from (pool.slice(start, start + batch_size) for start in range(0, whole, batch_size))
            left_over = [pool.slice(whole, len(pool))] if whole < len(pool) else []
        yield from left_over

    def _block(self, start: int) -> Graphs:
        block = self.store.read(start, min(start + _BLOCK, len(self)))
        # Constructed questions are told apart only from real ones. Alone, they are what the model must answer.
        block.columns["record_apart"] = block["record_constructed"] * self._any_real
        block.columns["record_counted"] = block["record_constructed"] * self.facts_counted
        return block


def mark_answers(batch: Batch, refused: Callable[[Refusal], None], *, paper_filter: bool = False) -> Graphs | None:
    """The usable graphs, with the columns that only training reads."""
    graphs, offsets, keys = batch.graphs, batch.graphs["name_offsets"], batch.graphs["name_keys"]
    correct, won = np.zeros(len(keys), bool), np.zeros(keys.shape, bool)
    usable, index = [], 0
    for entry in batch.entries:
        if isinstance(entry, Refusal):
            refused(entry)
            continue
        rows = slice(offsets[index], offsets[index + 1] - 1)
        try:
            correct[rows] = _answer_mask(entry, keys[rows, 0])
            won[rows] = (keys[rows, None] == keys[rows][correct[rows]]).any(1)
            if paper_filter:
                _apply_paper_filter(
                    graphs["node_entity"][slice(*graphs["node_offsets"][index : index + 2])], correct[rows]
                )
            usable.append(index)
        except RecordError as error:
            refused(entry.refuse(error))
        index += 1
    labels = {
        "name_correct": correct,
        "name_won": won,
        "record_constructed": np.array([record.constructed for record in batch.records], bool),
    }
    columns = graphs.columns | {name: values.view(np.uint8) for name, values in labels.items()}
    columns["json_offsets"] = offsets_of(np.zeros(len(graphs), int))  # the text isn't needed again
    return Graphs(columns).take(np.array(usable)) if usable else None


def _apply_paper_filter(entities: Array, correct: Array) -> None:
    if len(entities) > _PAPERS_MOST_NODES:
        raise RecordError(FILTERED, f"the paper's filter leaves out graphs of over {_PAPERS_MOST_NODES} nodes")
    if not np.isin(entities, np.flatnonzero(correct)).any():
        raise RecordError(FILTERED, "the paper's filter leaves out graphs with no node for the answer")


def _answer_mask(record: Record, hashes: Array) -> Array:
    if not record.names:
        raise RecordError("no_candidates", 'the record has no "candidates"')
    if not (answers := record.answers):
        raise RecordError("no_answer", 'the record has no "answer"')
    mask = (hashes[:, None] == np.array([_core.name_hash(answer) for answer in answers], np.int64)).any(1)
    if not mask.any():
        raise RecordError("answer_not_offered", f"the answer, {answers[0]!r}, is not among the candidates")
    return mask
