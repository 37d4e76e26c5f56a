"""ELMo (Peters et al. 2018), from AllenNLP's options and weights files. It keeps no state, and can be scripted."""

import json
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qagn import _core
from qagn.graph.columns import Array

# Bytes are ids 0 to 255. All ids are then raised by one, to leave 0 for padding.
_SENTENCE_START, _SENTENCE_END, _WORD_START, _WORD_END, _FILLER = range(256, 261)
CHARACTERS = 50


def _character_ids(codes: list[int]) -> list[int]:
    codes = [_WORD_START, *codes[: CHARACTERS - 2], _WORD_END]
    return [code + 1 for code in codes] + [_FILLER + 1] * (CHARACTERS - len(codes))


class ElmoTokenizer:
    """The builder's tokens, as they are spelled in the text."""

    description = "elmo"
    window = 256
    prefix, suffix = (np.array([_character_ids([code])]) for code in (_SENTENCE_START, _SENTENCE_END))

    def split(self, text: str) -> tuple[Array, Array]:
        spans = _core.tokens([text]).spans
        return self.ids_of([text[start:end] for start, end in spans.tolist()]), spans

    @staticmethod
    def ids_of(words: list[str]) -> Array:
        return np.array([_character_ids(list(word.encode())) for word in words], np.int64).reshape(-1, CHARACTERS)


def _linear(weight: Any, bias: Any = None) -> nn.Linear:
    """From TensorFlow's [in, out] weights."""
    linear = nn.Linear(weight.shape[0], weight.shape[1], bias=bias is not None, device="meta")
    linear.weight = nn.Parameter(torch.tensor(np.asarray(weight).T.copy(), dtype=torch.float32))
    if bias is not None:
        linear.bias = nn.Parameter(torch.tensor(np.asarray(bias), dtype=torch.float32))
    return linear


class Filter(nn.Module):
    """A convolution over a word's characters, and the maximum over them."""

    def __init__(self, weights: h5py.File, index: int) -> None:
        super().__init__()
        kernel = np.asarray(weights[f"CNN/W_cnn_{index}"])[0]  # [size, in, out]
        self.size = len(kernel)
        self.linear = _linear(kernel.transpose(1, 0, 2).reshape(-1, kernel.shape[2]), weights[f"CNN/b_cnn_{index}"])

    def forward(self, characters: Tensor) -> Tensor:
        return self.linear(characters.unfold(1, self.size, 1).flatten(2)).amax(1)


class Highway(nn.Module):
    def __init__(self, weights: h5py.Group) -> None:
        super().__init__()
        self.carry = _linear(weights["W_carry"], weights["b_carry"])
        self.transform = _linear(weights["W_transform"], weights["b_transform"])

    def forward(self, x: Tensor) -> Tensor:
        return torch.lerp(x, self.transform(x).relu(), self.carry(x).sigmoid())


class Cell(nn.Module):
    """One direction of one layer: an LSTM whose output is projected, with its memory and output clipped."""

    def __init__(self, weights: h5py.Group, options: dict[str, Any]) -> None:
        super().__init__()
        self.width, self.memory_width = options["projection_dim"], options["dim"]
        self.memory_clip, self.output_clip = (float(options.get(key) or "inf") for key in ("cell_clip", "proj_clip"))
        joined, bias = np.asarray(weights["W_0"]), np.array(weights["B"])
        bias[2 * self.memory_width : 3 * self.memory_width] += 1  # TensorFlow adds it to the forget gate as it runs
        self.gates = _linear(joined, bias)
        self.projection = _linear(weights["W_P_0"])

    def forward(self, x: Tensor, alive: list[int], output: Tensor, memory: Tensor) -> Tensor:
        """x: [steps, texts, width], longest text first, with alive[t] of them at step t.

        `output` and `memory` hold the first state, and are left holding the last.
        """
        out = torch.zeros_like(x)
        for step, count in enumerate(alive):
            keep, fresh, forget, show = self.gates(torch.cat([x[step, :count], output[:count]], 1)).chunk(4, 1)
            now = memory[:count].mul_(forget.sigmoid()).addcmul_(keep.sigmoid(), fresh.tanh())
            now = now.clamp_(-self.memory_clip, self.memory_clip)
            output[:count] = self.projection(show.sigmoid() * now.tanh()).clamp_(-self.output_clip, self.output_clip)
            out[step, :count] = output[:count]
        return out


class Elmo(nn.Module):
    def __init__(self, options: dict[str, Any], weights: h5py.File) -> None:
        super().__init__()
        cnn, lstm = options["char_cnn"], options["lstm"]
        self.relu, self.skips = cnn["activation"] == "relu", bool(lstm["use_skip_connections"])
        self.state_width, self.memory_width = lstm["projection_dim"], lstm["dim"]
        self.width = 2 * self.state_width * (lstm["n_layers"] + 1)
        table = F.pad(torch.tensor(np.asarray(weights["char_embed"]), dtype=torch.float32), [0, 0, 1, 0])
        self.characters = nn.Embedding.from_pretrained(table)
        self.filters = nn.ModuleList(Filter(weights, index) for index in range(len(cnn["filters"])))
        self.highways = nn.ModuleList(Highway(weights[f"CNN_high_{index}"]) for index in range(cnn["n_highway"]))
        self.projection = _linear(weights["CNN_proj/W_proj"], weights["CNN_proj/b_proj"])
        self.cells = nn.ModuleList(  # each layer forwards, then backwards
            Cell(weights[f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell"], lstm)
            for layer in range(lstm["n_layers"])
            for direction in range(2)
        )

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """ids: [texts, tokens, 50], longest text first. Returns [texts, tokens, width], the layers side by side."""
        outputs = torch.zeros([len(self.cells), ids.shape[0], self.state_width], device=ids.device)
        return self.continuing(
            ids, lengths, outputs, outputs.new_zeros([len(self.cells), ids.shape[0], self.memory_width])
        )

    def continuing(self, ids: Tensor, lengths: Tensor, outputs: Tensor, memories: Tensor) -> Tensor:
        """As forward, from each cell's given state, which it updates. AllenNLP carries these between calls."""
        steps = torch.arange(ids.shape[1], device=ids.device).unsqueeze(1)
        alive: list[int] = (steps < lengths).sum(1).tolist()
        reversal = (lengths - 1 - steps).clamp(min=0).unsqueeze(2).expand(-1, -1, self.state_width)
        tokens = self._embed(ids).transpose(0, 1)
        layers, inputs = [tokens, tokens], [tokens, tokens.gather(0, reversal)]
        for index, cell in enumerate(self.cells):
            out = cell(inputs[index % 2], alive, outputs[index], memories[index])
            inputs[index % 2] = out = out + inputs[index % 2] if self.skips and index > 1 else out
            layers.append(out.gather(0, reversal) if index % 2 else out)
        return torch.cat(layers, 2).transpose(0, 1)

    def _embed(self, ids: Tensor) -> Tensor:
        """Each distinct word goes through the character network once."""
        words, places = torch.unique(ids.flatten(0, 1), dim=0, return_inverse=True)
        pooled = []
        for block in words.split(128):  # keeps the convolutions' output in cache
            characters = self.characters(block)
            pooled.append(torch.cat([convolve(characters) for convolve in self.filters], 1))
        x = torch.cat(pooled).relu() if self.relu else torch.cat(pooled).tanh()
        for highway in self.highways:
            x = highway(x)
        return self.projection(x).index_select(0, places).unflatten(0, ids.shape[:2])


def load_elmo(options: Path, weights: Path) -> Elmo:
    with h5py.File(weights, "r", locking=False) as file:
        return Elmo(json.loads(options.read_bytes()), file).eval().requires_grad_(False)
