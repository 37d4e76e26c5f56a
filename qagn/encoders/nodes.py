"""A vector for each node, for `qagn build --encoder`."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F

from qagn import _core
from qagn.encoders.static import WordTable
from qagn.errors import ConfigError
from qagn.graph.builder import Batch
from qagn.graph.graphs import Array, offsets_of


def node_texts(batch: Batch) -> Iterator[str]:
    graphs, offsets = batch.graphs, batch.graphs["node_offsets"].tolist()
    spans = list(zip(*(graphs[f"node_{name}"].tolist() for name in ("document", "start", "end")), strict=True))
    for record, first, stop in zip(batch.records, offsets, offsets[1:], strict=False):
        yield from (record.supports[document][start:end] for document, start, end in spans[first:stop])


class StaticEncoder:
    """The mean of the static vectors of a mention's words."""

    name = "static"

    def __init__(self, words: WordTable) -> None:
        self._words = words

    def node_vectors(self, batch: Batch) -> Array:
        hashes, lengths = _core.word_hashes(list(node_texts(batch)))
        vectors, _ = self._words(torch.from_numpy(hashes))
        offsets = torch.from_numpy(offsets_of(lengths))
        return F.embedding_bag(torch.arange(len(vectors)), vectors, offsets, include_last_offset=True).numpy()


def load_encoder(name: str) -> StaticEncoder:
    if name != StaticEncoder.name:
        raise ConfigError(f"{name!r} is no encoder; expected static")
    return StaticEncoder(WordTable.load())
