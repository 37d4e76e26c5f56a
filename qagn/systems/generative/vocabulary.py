"""What the generative reader keeps of words and concepts, as tensors, so that any saved model holds it all."""

from typing import Any

import msgspec
import torch
from torch import Tensor, nn

from qagn.layers.dropout import Dropout
from qagn.layers.lookup import find
from qagn.systems.generative.conceptnet import ConceptNet
from qagn.systems.generative.excerpts import END


def pack(value: Any) -> Tensor:
    return torch.frombuffer(bytearray(msgspec.json.encode(value)), dtype=torch.uint8).clone()


def unpack(packed: Tensor) -> Any:
    return msgspec.json.decode(packed.cpu().numpy().tobytes())


class Vocabulary(nn.Module):
    """Learned embeddings. Word 0 is any unknown one, word 1 is END, and the words that can be written come next."""

    hashes: Tensor  # by word; 0 where none is assigned
    sorted_hashes: Tensor
    sorted_words: Tensor
    spellings: Tensor  # packed, of those that can be written
    spelled: int  # how many those are; few training answers leave it under the decoder's size

    def __init__(self, size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.embedding, self.dropout = nn.Embedding(size, width), Dropout(dropout)
        nn.init.normal_(self.embedding.weight, std=0.3)
        for name in ("hashes", "sorted_hashes", "sorted_words", "spellings"):
            self.register_buffer(name, None)
        self.assign({}, [])
        self.register_load_state_dict_post_hook(_count_spellings)

    def assign(self, written: dict[int, str], others: list[int]) -> None:
        hashes = torch.tensor([0, END, *written, *others])[: self.embedding.num_embeddings]
        self.hashes = nn.functional.pad(hashes, [0, self.embedding.num_embeddings - len(hashes)])
        self.sorted_hashes, self.sorted_words = hashes.sort()
        self.spellings, self.spelled = pack(["", "", *written.values()]), 2 + len(written)

    def look_up(self, hashes: Tensor) -> Tensor:
        rows, known = find(self.sorted_hashes, hashes)
        return self.sorted_words.take(rows) * known

    def forward(self, hashes: Tensor) -> Tensor:
        """Training takes some words for unknown, as most of a new story's names are."""
        return self.embedding(self.look_up(hashes) * (self.dropout(torch.ones_like(hashes).float()) > 0))


def _count_spellings(vocabulary: Vocabulary, *_: Any) -> None:
    vocabulary.spelled = len(unpack(vocabulary.spellings))


def keep_conceptnet(commonsense: Any, conceptnet: ConceptNet) -> None:
    commonsense.names = pack([conceptnet.concepts, conceptnet.relations])
    commonsense.triples = torch.from_numpy(conceptnet.triples)


def kept_conceptnet(commonsense: Any) -> ConceptNet:
    concepts, relations = unpack(commonsense.names)
    return ConceptNet(concepts, relations, commonsense.triples.cpu().numpy())
