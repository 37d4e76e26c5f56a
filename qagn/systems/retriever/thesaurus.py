"""The retriever's thesaurus: how common each English word is, and its nearest words in meaning."""

import functools
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray

from qagn import _core
from qagn.encoders.static import WordTable

THESAURUS = Path(__file__).parents[2] / "bundled" / "retriever" / "thesaurus.safetensors"
_WORD = re.compile(r"\b[A-Za-z]{2,}\b")
_RARITY_UNIT = 1 / 16  # csrc/thesaurus.h's
_LEAST_LIKENESS, _LEAST_LIKENESS_OF_NAMES, _FULL_LIKENESS = 0.5, 0.72, 0.9  # cosines


@functools.cache
def load_thesaurus() -> _core.Thesaurus:
    arrays = safetensors.numpy.load(THESAURUS.read_bytes())
    return _core.Thesaurus(*(arrays[name] for name in ("keys", "rarities", "neighbours", "likenesses")))


def make_thesaurus(passages: list[str], questions: list[str], size: int = 12_000) -> dict[str, NDArray]:
    """The words that are commonest in the passages and questions together, commonest first."""
    in_passages, in_questions = _holders(passages), _holders(questions)
    spellings = list(in_passages + in_questions)
    forms: dict[int, Counter[str]] = {}
    for spelling, key in zip(spellings, _core.word_keys(spellings).tolist(), strict=True):
        use = in_passages[spelling] / len(passages) + 4 * in_questions[spelling] / len(questions)
        forms.setdefault(key, Counter())[spelling] = use  # type: ignore[assignment]
    keys = sorted(forms, key=lambda key: -forms[key].total())[:size]
    shares = np.array([(1 + sum(in_passages[form] for form in forms[key])) / len(passages) for key in keys])

    words = [forms[key].most_common(1)[0][0] for key in keys]
    tokens = _core.tokens([word.lower() for word in words])
    vectors = torch.nn.functional.normalize(WordTable.load()(torch.from_numpy(tokens.hashes))[0], dim=1)
    is_content = torch.from_numpy(tokens.is_content)
    is_name = torch.tensor([word[0].isupper() for word in words])
    starts = torch.tensor([int.from_bytes(word[:2].lower().encode()) for word in words])
    cosines, neighbours = [], []
    for rows in torch.arange(len(words)).split(1024):
        cosine = vectors[rows] @ vectors.T
        # Names of a kind are near each other, and stand for different things. "France" and "French" start alike.
        unrelated = (is_name[rows, None] | is_name) & (starts[rows, None] != starts)
        least = torch.where(unrelated, _LEAST_LIKENESS_OF_NAMES, _LEAST_LIKENESS)
        cosine *= (cosine > least) & is_content[rows, None] & is_content
        cosine[torch.arange(len(rows)), rows] = 0
        best = cosine.topk(_core.NEIGHBOURS_IN_MEANING)
        cosines.append(best.values)
        neighbours.append(best.indices * (best.values > 0))
    return {
        "keys": np.array(keys, np.uint64).astype(np.uint32),
        "rarities": (-np.log(shares.clip(max=1)) / _RARITY_UNIT).round().clip(max=255).astype(np.uint8),
        "neighbours": torch.cat(neighbours).numpy().astype(np.uint16),
        "likenesses": (torch.cat(cosines) / _FULL_LIKENESS).clamp(max=1).mul(255).byte().numpy(),
    }


def _holders(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in dict.fromkeys(_WORD.findall(text)))
