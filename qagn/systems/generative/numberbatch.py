"""Reads word vectors in NumberBatch's text format: a count and a width, then a term and its numbers on each line."""

import numpy as np

from qagn import _core
from qagn.errors import InputError
from qagn.graph.columns import Array
from qagn.records.files import StrPath, display_name
from qagn.records.tables import open_text
from qagn.systems.generative.conceptnet import concept_name, is_english


def vector_width(path: StrPath) -> int:
    with open_text(path) as lines:
        cells = lines.readline().split()
    if len(cells) != 2 or not all(cell.isdecimal() and int(cell) for cell in cells):
        raise InputError(f"{display_name(path)}:1: expected the number of terms and their width, as NumberBatch has")
    return int(cells[1])


def read_vectors(path: StrPath, wanted: set[int]) -> dict[int, Array]:
    """The vector of each English word whose hash is wanted. Of "rose" and "rosé", which hash alike, the plainer's."""
    width = vector_width(path)
    vectors: dict[int, Array] = {}
    plain: set[int] = set()
    with open_text(path) as lines:
        lines.readline()
        for number, line in enumerate(lines, 2):
            term, *numbers = line.split(maxsplit=1) or [""]
            name = concept_name(term) if is_english(term) else ""
            hashes = _core.word_hashes([name])[0][:, 0].tolist()
            is_plain = name.isascii() and name.isalnum() and term == term.lower()
            if len(hashes) == 1 and (word := hashes[0]) in wanted and word not in (plain if is_plain else vectors):
                plain.update([word] * is_plain)
                try:
                    vectors[word] = np.asarray_chkfinite("".join(numbers).split(), np.float32).reshape(width)
                except ValueError:
                    raise InputError(f"{display_name(path)}:{number}: expected a term and {width} numbers") from None
    return vectors
