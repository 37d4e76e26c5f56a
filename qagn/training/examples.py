"""A system's examples, built once into a scratch file and then read in shuffled blocks, so that any number fit."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from qagn.errors import InputError
from qagn.graph.column_file import BLOCK, ColumnFile
from qagn.graph.column_writer import ColumnWriter
from qagn.graph.columns import Columns
from qagn.graph.source import batch_of, open_chunks
from qagn.records.files import StrPath, display_name
from qagn.systems.system import Refuse, Trainable

_SHUFFLED_BLOCKS, _SHUFFLED_BYTES = 96, 96 << 20  # the most that are mixed at once


class Examples(ColumnFile):
    @classmethod
    def build(
        cls, system: Trainable, inputs: Sequence[StrPath], path: Path, refuse: Refuse, *, held_out: bool = False
    ) -> "Examples":
        with ColumnWriter(path, {}, compress=False) as writer:
            for batch in map(batch_of, open_chunks(inputs)):
                for refusal in batch.refusals:
                    refuse(refusal)
                usable = batch.without_refusals()
                for columns in filter(len, system.examples(usable, refuse, held_out=held_out) if batch.records else ()):
                    writer.append(columns)
        if not len(examples := cls(path)):
            raise InputError(f"{', '.join(map(display_name, inputs))}: no record has an answer that can be trained on")
        return examples

    def epoch(self, real_repeats: int) -> list[int]:
        """The start of each block that an epoch shows."""
        constructed = self.column("record_constructed") if "record_constructed" in self.names else np.zeros(len(self))
        repeats = real_repeats if constructed.any() else 1
        starts = range(0, len(self), BLOCK)
        return [s for s in starts for _ in range(1 if constructed[s : s + BLOCK].mean() > 0.5 else repeats)]

    def steps(self, real_repeats: int, batch_size: int) -> int:
        return -(-sum(min(BLOCK, len(self) - start) for start in self.epoch(real_repeats)) // batch_size)

    def shuffled(self, real_repeats: int, batch_size: int, generator: np.random.Generator) -> Iterator[Columns]:
        starts = generator.permutation(self.epoch(real_repeats))
        left_over: list[Columns] = []
        block_bytes = os.path.getsize(self.path) * BLOCK // len(self)
        for group in np.array_split(
            starts, -(-len(starts) // np.clip(_SHUFFLED_BYTES // block_bytes, 2, _SHUFFLED_BLOCKS))
        ):
            pool = Columns.join([*left_over, *map(self.block, group)])
            pool = pool.take(generator.permutation(len(pool)))
            whole = len(pool) - len(pool) % batch_size
            yield from (pool.slice(start, start + batch_size) for start in range(0, whole, batch_size))
            left_over = [pool.slice(whole, len(pool))] if whole < len(pool) else []
        yield from left_over
