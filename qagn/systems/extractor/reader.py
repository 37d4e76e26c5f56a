"""Runs the network on windows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from qagn.graph.columns import Columns, offsets_of
from qagn.layers.devices import to_device
from qagn.layers.scripting import inference
from qagn.layers.sequences import in_batches
from qagn.systems.extractor.readings import Reading, reading_of
from qagn.systems.extractor.windows import Excerpt, Window

_BATCH_TOKENS = {"cpu": 768, "cuda": 16384}  # on a CPU, what stays in a core's cache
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
    inputs = to_device({name: windows[name] for name in ("token_id", "record_text_start", "record_polar")}, device)
    lengths = torch.from_numpy(windows.sizes("token")).long()  # stays on the CPU, where the network reads it
    tokens, text_starts, polar = inputs.values()
    log_probabilities: Tensor = network(tokens.long(), lengths, text_starts.long(), polar.bool())
    return log_probabilities


def read_all(network: Any, windows: Sequence[Window], device: torch.device) -> list[Reading]:
    def read(batch: list[Window]) -> Iterator[Reading]:
        with inference():
            probabilities = run(network, columns_of(batch), device).exp()
            chances, outcomes = probabilities[:, 1:].topk(_OUTCOMES)
        for window, silence, best, likely in zip(
            batch, probabilities[:, 0].tolist(), (outcomes + 1).tolist(), chances.tolist(), strict=True
        ):
            yield reading_of(window, [(0, silence), *zip(best, likely, strict=True)])

    return in_batches(windows, read, _BATCH_TOKENS[device.type])
