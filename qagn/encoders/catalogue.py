"""The encoders by name. Each adds columns to a batch, from its text."""

from collections.abc import Iterator
from pathlib import Path

import torch
import torch.nn.functional as F

from qagn import _core
from qagn.encoders.contextual import ContextualEncoder
from qagn.encoders.static import WordTable
from qagn.errors import ModelError
from qagn.graph.batch import Batch
from qagn.graph.builder import Encoder
from qagn.graph.columns import Array, offsets_of
from qagn.layers.dense import accelerate, has_bfloat16
from qagn.layers.devices import working_on
from qagn.layers.int16 import quantise, takes_int16
from qagn.layers.moving import move


def node_texts(batch: Batch) -> Iterator[str]:
    graphs, offsets = batch.columns, batch.columns["node_offsets"].tolist()
    spans = list(zip(*(graphs[f"node_{name}"].tolist() for name in ("document", "start", "end")), strict=True))
    for record, first, stop in zip(batch.records, offsets, offsets[1:], strict=False):
        yield from (record.supports[document][start:end] for document, start, end in spans[first:stop])


class StaticEncoder:
    """The mean of the static vectors of a mention's words."""

    name = "static"

    def __init__(self, words: WordTable) -> None:
        self._words = words

    def columns(self, batch: Batch) -> dict[str, Array]:
        hashes, lengths = _core.word_hashes(list(node_texts(batch)))
        vectors, _ = self._words(torch.from_numpy(hashes))
        offsets = torch.from_numpy(offsets_of(lengths))
        means = F.embedding_bag(torch.arange(len(vectors)), vectors, offsets, include_last_offset=True)
        return {"node_vectors": means.half().numpy()}


def encoder_name(name: str) -> str:
    """A folder is known by its full path, so that a store or model finds it again from anywhere."""
    return str(Path(name).resolve()) if name != StaticEncoder.name and Path(name).is_dir() else name


def load_contextual(name: str) -> ContextualEncoder:
    """`name` is a folder with ELMo's options and weights files, or a Hugging Face model's name or folder."""
    name = encoder_name(name)
    options, weights = (sorted(Path(name).glob(pattern)) for pattern in ("*options.json", "*weights*.hdf5"))
    try:
        if options and weights:
            from qagn.encoders.elmo import ElmoTokenizer, load_elmo

            elmo = load_elmo(options[0], weights[0])
            return ContextualEncoder(name, elmo, ElmoTokenizer(), elmo.width)
        from qagn.encoders.transformer import load_transformer

        transformer, tokenizer = load_transformer(name)
        return ContextualEncoder(name, transformer, tokenizer, transformer.width)
    except (OSError, ValueError, LookupError, AttributeError) as error:
        expected = "static, a folder with ELMo's options.json and weights, or a Hugging Face model"
        raise ModelError(
            f"{name}: the encoder can't be loaded ({str(error).splitlines()[0]}); expected {expected}"
        ) from error


def ready_encoder(name: str, device: torch.device, precision: str) -> Encoder:
    """An encoder by name, set up to fill a store."""
    if name == StaticEncoder.name:
        return StaticEncoder(WordTable.load())
    encoder = load_contextual(name)
    if takes_int16(precision, device):
        quantise(encoder.module, keep_floats=True)
    narrow = precision == "bfloat16" or (precision == "auto" and has_bfloat16(device))
    accelerate(encoder.module, device, torch.bfloat16 if narrow else torch.float32)
    with working_on(device, "while the encoder was loading"):
        move(encoder.module, device)
    return encoder
