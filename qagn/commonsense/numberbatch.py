"""Reads word vectors in NumberBatch's text format: a count and a width, then a term and its numbers on each line."""

from collections.abc import Iterator

import numpy as np

from qagn import _core
from qagn.commonsense.conceptnet import concept_name, is_english
from qagn.errors import InputError
from qagn.graph.graphs import Array
from qagn.records.files import StrPath, display_name
from qagn.records.tables import open_text


def vector_width(path: StrPath) -> int:
    with open_text(path) as lines:
        cells = lines.readline().split()
    if len(cells) != 2 or not all(cell.isdecimal() and int(cell) for cell in cells):
        raise InputError(f"{display_name(path)}:1: expected the number of terms and their width, as NumberBatch has")
    return int(cells[1])


def read_vectors(path: StrPath, wanted: set[int]) -> Iterator[tuple[int, Array]]:
    """The hash and vector of each English word whose hash is wanted."""
    width = vector_width(path)
    with open_text(path) as lines:
        lines.readline()
        for number, line in enumerate(lines, 2):
            term, *numbers = line.split(maxsplit=1) or [""]
            hashes = _core.word_hashes([concept_name(term) if is_english(term) else ""])[0][:, 0].tolist()
            if len(hashes) == 1 and hashes[0] in wanted:
                try:
                    yield hashes[0], np.asarray_chkfinite("".join(numbers).split(), np.float32).reshape(width)
                except ValueError:
                    raise InputError(f"{display_name(path)}:{number}: expected a term and {width} numbers") from None
