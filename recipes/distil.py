"""Distils a static word table from a pretrained sentence encoder.

Each frequent word is encoded alone and reduced by PCA. Vectors for hashed prefixes and suffixes are then fitted to
the rarer words by least squares, to stand in for words outside the table.
"""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
import torch
from torch import Tensor

from qagn import _core
from qagn.errors import import_extra

_WORD = re.compile(r"[^\W_]+")
_COMMON_WORDS = 5000  # too common to say anything about unknown words


def distil(
    texts: Iterable[str], *, encoder: str, words: int = 100_000, width: int = 128, buckets: int = 8192
) -> dict[str, Tensor]:
    """The tensors of a WordTable. `buckets` must be a power of two."""
    spellings, hashes = _vocabulary(texts, words)
    vectors = _encode(spellings, encoder)
    vectors -= vectors.mean(0)
    variances, axes = torch.linalg.eigh(vectors.T @ vectors)
    # Half-way whitening: the leading axes mostly tell frequent words from rare ones.
    vectors = torch.nn.functional.normalize(vectors @ (axes * variances**-0.25).flip(1)[:, :width], dim=1)
    subwords = _fit_subwords(hashes[_COMMON_WORDS:, 1:] & (buckets - 1), vectors[_COMMON_WORDS:], buckets)

    order = np.argsort(hashes[:, 0])
    rarity = torch.arange(1, len(spellings) + 1).log() / np.log(2 * len(spellings))
    scale = 127 / (5 * width**-0.5)  # five standard deviations fit a byte
    return {
        "hashes": torch.from_numpy(hashes[order, 0]),
        "vectors": (vectors[order] * scale).round().clamp(-127, 127).to(torch.int8),
        "rarity": (rarity[order] * 255).round().to(torch.uint8),
        "subwords": (subwords * scale).round().clamp(-127, 127).to(torch.int8),
    }


def _vocabulary(texts: Iterable[str], size: int) -> tuple[list[str], np.ndarray]:
    """The commonest words and their hashes, one spelling for each hash."""
    counts: Counter[str] = Counter()
    for text in texts:
        counts.update(set(_WORD.findall(text.lower())))
    spellings = [word for word, _ in counts.most_common(2 * size)]
    hashes, lengths = _core.word_hashes(spellings)
    single = np.flatnonzero(lengths == 1)
    hashes = hashes[(lengths.cumsum() - 1)[single]]
    first = np.sort(np.unique(hashes[:, 0], return_index=True)[1])[:size]
    return [spellings[index] for index in single[first]], hashes[first]


@torch.no_grad()
def _encode(words: list[str], name: str) -> Tensor:
    transformers = import_extra("transformers", "transformers")
    model = transformers.AutoModel.from_pretrained(name).eval()
    ids = transformers.AutoTokenizer.from_pretrained(name)(words)["input_ids"]
    lengths = torch.tensor(list(map(len, ids)))
    vectors = torch.empty(len(words), model.config.hidden_size)
    for length in lengths.unique():
        for batch in (lengths == length).nonzero()[:, 0].split(512):
            vectors[batch] = model(torch.tensor([ids[index] for index in batch])).last_hidden_state.mean(1)
    return torch.nn.functional.normalize(vectors, dim=1)


def _fit_subwords(subwords: np.ndarray, vectors: Tensor, buckets: int) -> Tensor:
    """Ridge regression of each word's vector on its subwords, [words, 4], whose vectors are summed."""
    rows = np.repeat(np.arange(len(subwords)), subwords.shape[1])
    design = scipy.sparse.csr_matrix((np.ones(len(rows)), (rows, subwords.ravel())), shape=(len(subwords), buckets))
    columns = [scipy.sparse.linalg.lsqr(design, target, damp=2, iter_lim=30)[0] for target in vectors.T.numpy()]
    return torch.tensor(np.stack(columns, axis=1), dtype=torch.float32)
