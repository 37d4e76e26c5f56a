"""Runs the network on windows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from qagn.graph.columns import Columns, offsets_of
from qagn.systems.extractor.hops import Read
from qagn.systems.extractor.readings import Reading, reading_of
from qagn.systems.extractor.rescoring import AnswerScorer, rescored
from qagn.systems.extractor.windows import Excerpt, Window

_BATCH_TOKENS = {"cpu": 768}  # what stays in a core's cache; other devices take far more
_OUTCOMES = 24
_SAMPLE = (
    "The old harbour bridge was opened on 12 May 1931 by Queen Mary. It is 420 metres long, cost $3 million, and now "
    "belongs to the city council (since 1974), which closed it to cars."
)


def tokenizer_of(description: str) -> Tokenizer:
    tokenizer = Tokenizer.from_str(description)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # a "</s>" in a user's text stays text
    return tokenizer


def sample_window(tokenizer: Tokenizer) -> Window:
    return Window(tokenizer, "Who owns the bridge?", [Excerpt(0, "", _SAMPLE, ((0, len(_SAMPLE)),))], polar=False)


def columns_of(windows: Sequence[Window]) -> Columns:
    return Columns(
        {
            "token_offsets": offsets_of(np.array([len(window.tokens) for window in windows])),
            "token_id": np.array([token for window in windows for token in window.tokens], np.int32),
            "record_text_start": np.array([window.text_start for window in windows], np.int32),
            "record_polar": np.array([window.polar for window in windows], np.uint8),
        }
    )


def run(network: Any, windows: Columns, device: torch.device) -> Tensor:
    inputs = (windows["token_id"], windows.sizes("token"), windows["record_text_start"], windows["record_polar"])
    tokens, lengths, text_starts, polar = (torch.tensor(array, device=device).long() for array in inputs)
    log_probabilities: Tensor = network(tokens, lengths, text_starts, polar.bool())
    return log_probabilities


@torch.no_grad()
def read_all(
    network: Any, tokenizer: Tokenizer, reads: Sequence[Read], device: torch.device, scorer: AnswerScorer | None = None
) -> list[Reading]:
    windows = [Window(tokenizer, *read) for read in reads]
    readings: dict[int, Reading] = {}
    for numbers in _batches(windows, _BATCH_TOKENS.get(device.type, 16384)):
        probabilities = run(network, columns_of([windows[number] for number in numbers]), device).exp()
        chances, outcomes = probabilities[:, 1:].topk(_OUTCOMES)
        for number, silence, best, likely in zip(
            numbers, probabilities[:, 0].tolist(), (outcomes + 1).tolist(), chances.tolist(), strict=True
        ):
            readings[number] = reading_of(windows[number], [(0, silence), *zip(best, likely, strict=True)])
    return [rescored(readings[n], window, scorer) if scorer else readings[n] for n, window in enumerate(windows)]


def _batches(windows: Sequence[Window], most_tokens: int) -> list[list[int]]:
    batches: list[list[int]] = []
    size = most_tokens
    for number in sorted(range(len(windows)), key=lambda number: len(windows[number].tokens)):
        size += len(windows[number].tokens)
        if size > most_tokens:
            batches.append([])
            size = len(windows[number].tokens)
        batches[-1].append(number)
    return batches
