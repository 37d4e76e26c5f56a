"""Turns the generative reader's tokens into text."""

import math
import re
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from qagn.graph.batch import Batch
from qagn.graph.columns import Array
from qagn.systems.generative.vocabulary import unpack

_END = 1
_NO_SPACE_BEFORE = re.compile(r"[,.;:!?)]")


class Written(NamedTuple):
    text: str
    log_probability: float
    copied: list[tuple[int, int, int]]  # support, start and end


class Writer:
    def __init__(self, module: Any, beam: int) -> None:
        self._module, self._beam = module, beam
        decoder = module.network.decoder
        self._spellings, self._written = unpack(decoder.vocabulary.spellings), int(decoder.written)

    def write(self, batch: Batch, tensors: dict[str, Tensor]) -> dict[int, list[Written]]:
        """The beam's answers, best first, for each record that has supports and no candidates."""
        records, columns = batch.records, batch.columns
        if not (wanted := [index for index, record in enumerate(records) if not record.names and record.supports]):
            return {}
        outputs = self._module.generate(tensors, tensors["token_offsets"].new_tensor(wanted), self._beam)
        written = {}
        for index, beams, totals in zip(wanted, *(output.tolist() for output in outputs), strict=True):
            spans, supports = columns["token_spans"][columns["token_offsets"][index] :], records[index].supports
            answers = zip(beams, totals, strict=True)
            written[index] = [self._spell(tokens, p, spans, supports) for tokens, p in answers if math.isfinite(p)]
        return written

    def _spell(self, tokens: list[int], total: float, spans: Array, supports: tuple[str, ...]) -> Written:
        """Tokens that are copied in a run keep their support's own case and spacing."""
        pieces: list[str | tuple[int, int, int]] = []
        for token in tokens[: tokens.index(_END)]:
            if token < self._written:
                pieces.append(self._spellings[token])
                continue
            support, start, end = np.asarray(spans[token - self._written]).tolist()
            last = pieces[-1] if pieces else ""
            if (
                isinstance(last, tuple)
                and last[0] == support
                and last[2] <= start
                and not supports[support][last[2] : start].strip()
            ):
                pieces[-1] = (support, last[1], end)
            else:
                pieces.append((support, start, end))
        text = "".join(_spaced(piece, supports) for piece in pieces).strip()
        return Written(text, total, [piece for piece in pieces if isinstance(piece, tuple)])


def _spaced(piece: str | tuple[int, int, int], supports: tuple[str, ...]) -> str:
    """With a space in front, unless it is punctuation that had none."""
    text = piece if isinstance(piece, str) else supports[piece[0]][piece[1] : piece[2]]
    had_space = not isinstance(piece, str) and supports[piece[0]][piece[1] - 1].isspace()
    return text if _NO_SPACE_BEFORE.match(text) and not had_space else f" {text}"
