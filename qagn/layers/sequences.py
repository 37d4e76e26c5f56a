"""Sequences of tokens laid end to end, with no padding, and attention within each."""

import math
from collections.abc import Callable, Iterable, Sequence, Sized
from typing import Protocol, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor


class _HasTokens(Protocol):
    @property
    def tokens(self) -> Sized: ...


_Item = TypeVar("_Item", bound=_HasTokens)
_Result = TypeVar("_Result")


def in_batches(
    items: Sequence[_Item], run: Callable[[list[_Item]], Iterable[_Result]], most_tokens: int
) -> list[_Result]:
    """Each item's result, in order. Items of like length are run together."""
    batches: list[list[int]] = []
    size = most_tokens
    for number in sorted(range(len(items)), key=lambda number: len(items[number].tokens)):
        size += len(items[number].tokens)
        if size > most_tokens:
            batches.append([])
            size = len(items[number].tokens)
        batches[-1].append(number)
    results: dict[int, _Result] = {}
    for numbers in batches:
        results.update(zip(numbers, run([items[number] for number in numbers]), strict=True))
    return [results[number] for number in range(len(items))]


class Sequences:
    def __init__(self, lengths: list[int], device: torch.device) -> None:
        self.lengths, self.longest = lengths, max(lengths)
        sizes = torch.tensor(lengths, device=device)
        self.owners = torch.repeat_interleave(sizes, output_size=sum(lengths))  # each token's sequence
        self.places = torch.arange(sum(lengths), device=device) - (sizes.cumsum(0) - sizes)[self.owners]
        self.slots = self.owners * self.longest + self.places  # each token's row, once padded
        self.padding = torch.arange(self.longest, device=device) >= sizes.unsqueeze(1)

    def padded(self, x: Tensor) -> Tensor:
        """[tokens, width] to [sequences, longest, width]."""
        rows = x.new_zeros([len(self.lengths) * self.longest, x.shape[1]]).index_copy(0, self.slots, x)
        return rows.unflatten(0, [len(self.lengths), self.longest])


def attend(q: Tensor, kv: Tensor, queries: Sequences, keys: Sequences, heads: int, bias: Tensor | None) -> Tensor:
    """softmax(q k' + bias) v, for each sequence of queries and the sequence of keys with its number.

    q: [queries, width], already scaled. kv: [keys, 2 * width]. bias: [1, heads, longest query, longest key].
    On a CPU padding would cost arithmetic, and elsewhere a loop would cost launches.
    """
    if not q.is_cpu:
        return attend_padded(q, kv, queries, keys, heads, bias)
    attended: list[Tensor] = []
    for own_q, own_kv in zip(q.split(queries.lengths), kv.split(keys.lengths)):  # noqa: B905 (TorchScript)
        own_bias = None if bias is None else bias[:, :, : own_q.shape[0], : own_kv.shape[0]]
        attended.append(_attend(own_q.unsqueeze(0), own_kv.unsqueeze(0), heads, own_bias)[0])
    return torch.cat(attended)


def attend_padded(
    q: Tensor, kv: Tensor, queries: Sequences, keys: Sequences, heads: int, bias: Tensor | None
) -> Tensor:
    hidden = q.new_zeros(keys.padding.shape).masked_fill(keys.padding, -math.inf)[:, None, None]
    attended = _attend(queries.padded(q), keys.padded(kv), heads, hidden if bias is None else hidden + bias)
    return attended.flatten(0, 1).index_select(0, queries.slots)


def _attend(q: Tensor, kv: Tensor, heads: int, bias: Tensor | None) -> Tensor:
    k, v = kv.unflatten(2, [2, heads, -1]).permute(2, 0, 3, 1, 4).unbind(0)
    by_head = F.scaled_dot_product_attention(q.unflatten(2, [heads, -1]).transpose(1, 2), k, v, bias, scale=1.0)
    return by_head.transpose(1, 2).flatten(2)
