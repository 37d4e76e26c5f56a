"""Static word vectors, looked up by the builder's hashes."""

from pathlib import Path

import safetensors.torch
from torch import Tensor, nn

from qagn.layers.lookup import Directory

DEFAULT_WORDS = Path(__file__).parent.parent / "bundled" / "default" / "words.safetensors"


class WordTable(nn.Module):
    """A frozen int8 vector for each common word. Any other word gets the sum of its prefixes' and suffixes'."""

    hashes: Tensor  # [words], sorted
    vectors: Tensor  # [words, width]
    rarity: Tensor  # [words], the log of the word's rank by frequency
    subwords: Tensor  # [buckets, width]

    def __init__(self, tensors: dict[str, Tensor]) -> None:
        super().__init__()
        for name in ("hashes", "vectors", "rarity", "subwords"):
            self.register_buffer(name, tensors[name], persistent=False)  # saved in a file of its own
        self.subwords = self.subwords.float()  # so that they can be summed as they are looked up
        self.directory = Directory(self.hashes)
        self.width = self.vectors.shape[1]

    @staticmethod
    def load(path: Path = DEFAULT_WORDS) -> "WordTable":
        return WordTable(safetensors.torch.load(path.read_bytes()))

    def forward(self, hashes: Tensor) -> tuple[Tensor, Tensor]:
        """hashes: [n, 5], a word's and its subwords'. Returns vectors [n, width] and rarities [n] in [0, 1].

        The entries of a known word's vector have unit variance. A hash of 0 stands for no word, whose vector is zero.
        """
        words = hashes[:, 0].contiguous()
        rows, known = self.directory(self.hashes, words)
        vectors, lacking = self.vectors.index_select(0, rows).float(), ~known
        unknown = lacking.nonzero()[:, 0]
        buckets = hashes.index_select(0, unknown)[:, 1:] & (self.subwords.shape[0] - 1)
        guesses = nn.functional.embedding_bag(buckets, self.subwords, mode="sum")
        vectors.index_copy_(0, unknown, guesses)
        scale = (words != 0).unsqueeze(1) * (5 / 127)
        return vectors.mul_(scale), (self.rarity.take(rows) / 255).masked_fill_(lacking, 1.0)
