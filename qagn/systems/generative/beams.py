"""The bookkeeping of beam search: which answers go on, and with which word."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor


class Beams(NamedTuple):
    """The answers so far, as [records, answers]."""

    total: Tensor  # log-probability
    length: Tensor
    done: Tensor


def extend(beams: Beams, probability: Tensor, word: Tensor, most: int, length_penalty: float) -> tuple[Beams, Tensor]:
    """The best of each answer's continuations, [records, answers, choices], and which they are when flattened.

    `probability` is negative for a word that may not be written. Word 1 is END.
    """
    done, choices = beams.done.unsqueeze(2), word.shape[2]
    unchanged = F.pad(probability.new_zeros([1]), [0, choices - 1], value=-torch.inf)  # an ended answer goes on once
    totals = beams.total.unsqueeze(2) + torch.where(done, unchanged, (probability + 1e-12).clamp(min=0).log())
    lengths = beams.length + ~beams.done
    scores = (totals / lengths.pow(length_penalty).unsqueeze(2)).flatten(1)
    chosen = scores.topk(min(most, scores.shape[1]))[1]
    total, ended = totals.flatten(1).gather(1, chosen), ((word == 1) | done).flatten(1).gather(1, chosen)
    return Beams(total, lengths.gather(1, chosen // choices), ended | total.isinf()), chosen
