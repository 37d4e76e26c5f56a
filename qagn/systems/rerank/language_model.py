"""Runs the language model on many prompts, a batch at a time."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from qagn.layers.devices import to_device
from qagn.layers.scripting import inference
from qagn.layers.sequences import in_batches

# Each step of the decoder reads all its weights, for a whole batch. A token's keys and values take up to 200 kB.
_BATCH_TOKENS = {"cpu": 3072, "cuda": 16384}


class Prompt(NamedTuple):
    tokens: list[int]
    answers: list[list[int]]  # to be scored; at least one


class Reply(NamedTuple):
    scores: list[float]  # log P(answer | prompt)
    written: list[int]
    written_score: float


def replies(model: Any, prompts: Sequence[Prompt], device: torch.device, most_written: int = 0) -> list[Reply]:
    def reply_to(batch: list[Prompt]) -> Iterator[Reply]:
        arrays = {
            "tokens": np.concatenate([prompt.tokens for prompt in batch]),
            "offered": np.concatenate([answer for prompt in batch for answer in prompt.answers]),
        }
        lengths, offered_lengths = [len(p.tokens) for p in batch], [list(map(len, p.answers)) for p in batch]
        with inference():
            inputs = to_device(arrays, device)
            outputs = model(inputs["tokens"], lengths, inputs["offered"], offered_lengths, most_written)
        scores, written, written_scores = (iter(output.tolist()) for output in outputs)
        for prompt in batch:
            yield Reply(list(itertools.islice(scores, len(prompt.answers))), next(written), next(written_scores))

    return in_batches(prompts, reply_to, _BATCH_TOKENS[device.type])
