"""The commonsense paths of a batch of records."""

from collections.abc import Sequence

import numpy as np

from qagn import _core
from qagn.graph.columns import Array, offsets_of
from qagn.systems.generative.conceptnet import ConceptNet

PATH_STEPS = 9  # five concepts, and the relations between them


class PathFinder:
    def __init__(self, conceptnet: ConceptNet, *, longest: int = 5) -> None:
        self.graph, self._longest = _core.ConceptGraph(conceptnet.concepts, conceptnet.triples), longest
        self._names = conceptnet.concepts, conceptnet.relations
        self._hashes = [_last_words(names) for names in self._names]

    def columns(self, questions: Sequence[str], contexts: Sequence[Sequence[str]]) -> dict[str, Array]:
        """`path_steps` numbers each path's concepts and relations, and `path_words` has a word's hash for each."""
        steps, counts = self.graph.paths(list(zip(questions, contexts, strict=True)), self._longest)
        words = np.empty(steps.shape, np.int64)
        for kind, hashes in enumerate(self._hashes):
            words[:, kind::2] = hashes[steps[:, kind::2]]
        return {"path_offsets": offsets_of(counts), "path_steps": steps, "path_words": words}

    def spell(self, steps: Array) -> list[list[str]]:
        return [[self._names[place % 2][n] for place, n in enumerate(path) if n >= 0] for path in steps.tolist()]


def _last_words(names: list[str]) -> Array:
    """A phrase is known by its last word, which is mostly its head. The final 0 is what step -1 looks up."""
    hashes, lengths = _core.word_hashes(names)
    return np.append(np.where(lengths > 0, np.append(hashes[:, 0], 0)[lengths.cumsum() - 1], 0), 0)
