"""T5 version 1.1 (Raffel et al. 2020), for scoring given answers, in a form that can be scripted.

All of a question's candidates go through the decoder as one sequence, with a mask that keeps them apart. So the
prompt's keys and values are computed once, where scoring a batch of candidates computes them once for each.
"""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Attention(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, inner = config["d_model"], config["num_heads"] * config["d_kv"]
        self.heads = config["num_heads"]
        self.norm = nn.RMSNorm(width, config["layer_norm_epsilon"])
        self.q, self.k, self.v = (nn.Linear(width, inner, bias=False) for _ in range(3))
        self.o = nn.Linear(inner, width, bias=False)

    def forward(self, x: Tensor, memory: Tensor | None, bias: Tensor | None) -> Tensor:
        """x: [n, width]. It attends to `memory`, [m, width], or else to itself. bias: [1, heads, n, m]."""
        normed = self.norm(x)
        source = normed if memory is None else memory
        q, k, v = self._split(self.q(normed)), self._split(self.k(source)), self._split(self.v(source))
        return x + self.o(F.scaled_dot_product_attention(q, k, v, bias, scale=1.0)[0].transpose(0, 1).flatten(1))

    def _split(self, x: Tensor) -> Tensor:
        return x.unflatten(1, [self.heads, -1]).transpose(0, 1).unsqueeze(0)


class FeedForward(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self.norm = nn.RMSNorm(config["d_model"], config["layer_norm_epsilon"])
        self.wi_0, self.wi_1 = (nn.Linear(config["d_model"], config["d_ff"], bias=False) for _ in range(2))
        self.wo = nn.Linear(config["d_ff"], config["d_model"], bias=False)

    def forward(self, x: Tensor) -> Tensor:
        normed = self.norm(x)
        return x + self.wo(F.gelu(self.wi_0(normed), approximate="tanh").mul_(self.wi_1(normed)))


class Block(nn.Module):
    def __init__(self, config: dict[str, Any], decoder: bool) -> None:
        super().__init__()
        self.own = Attention(config)
        self.cross = Attention(config) if decoder else None
        self.feed_forward = FeedForward(config)

    def forward(self, x: Tensor, memory: Tensor | None, bias: Tensor) -> Tensor:
        x = self.own(x, None, bias)
        if self.cross is not None:
            x = self.cross(x, memory, None)
        return self.feed_forward(x)


class Stack(nn.Module):
    def __init__(self, config: dict[str, Any], decoder: bool) -> None:
        super().__init__()
        self.decoder = decoder
        self.buckets = config["relative_attention_num_buckets"] // (1 if decoder else 2)  # for each direction
        self.most_distance = config["relative_attention_max_distance"]
        self.biases = nn.Embedding(config["relative_attention_num_buckets"], config["num_heads"])
        layers = config["num_decoder_layers" if decoder else "num_layers"]
        self.blocks = nn.ModuleList(Block(config, decoder) for _ in range(layers))
        self.norm = nn.RMSNorm(config["d_model"], config["layer_norm_epsilon"])

    def forward(self, x: Tensor, memory: Tensor | None, hidden: Tensor | None) -> Tensor:
        """hidden: [n, n], true where a token may not see another."""
        places = torch.arange(x.shape[0], device=x.device)
        bias = self.biases(self._bucket(places - places.unsqueeze(1))).permute(2, 0, 1).contiguous().unsqueeze(0)
        if hidden is not None:
            bias = bias.masked_fill(hidden, -math.inf)
        for block in self.blocks:
            x = block(x, memory, bias)
        return self.norm(x)

    def _bucket(self, offset: Tensor) -> Tensor:
        """Half the buckets hold one distance each, and the rest widen logarithmically."""
        distance, near = offset.abs(), self.buckets // 2
        far = (
            near
            + (
                (distance.clamp(min=1) / near).log() / math.log(self.most_distance / near) * (self.buckets - near)
            ).long()
        )
        bucket = torch.where(distance < near, distance, far.clamp(max=self.buckets - 1))
        return bucket if self.decoder else bucket + (offset > 0) * self.buckets


class T5(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self.start = config["decoder_start_token_id"]
        self.shared = nn.Embedding(config["vocab_size"], config["d_model"])
        self.encoder, self.decoder = Stack(config, decoder=False), Stack(config, decoder=True)
        self.lm_head = nn.Linear(config["d_model"], config["vocab_size"], bias=False)

    def forward(self, prompt: Tensor, answers: Tensor, lengths: Tensor) -> Tensor:
        """log P(answer | prompt) for each answer. `answers` holds their tokens end to end, each with its end token."""
        memory = self.encoder(self.shared(prompt), None, None)
        owner = torch.repeat_interleave(lengths)
        previous = answers.roll(1).index_fill_(0, lengths.cumsum(0) - lengths, self.start)
        places = torch.arange(answers.shape[0], device=answers.device)
        hidden = (owner != owner.unsqueeze(1)) | (places > places.unsqueeze(1))
        logits = self.lm_head(self.decoder(self.shared(previous), memory, hidden))
        by_token = logits.log_softmax(1).gather(1, answers.unsqueeze(1))[:, 0]
        return ((owner == torch.arange(lengths.shape[0], device=owner.device).unsqueeze(1)) * by_token).sum(1)


def from_hugging_face(config: dict[str, Any], weights: dict[str, Tensor]) -> T5:
    renames = {
        "layer.0.SelfAttention": "own",
        "layer.0.layer_norm": "own.norm",
        "layer.1.EncDecAttention": "cross",
        "block.0.own.relative_attention_bias": "biases",
        "final_layer_norm": "norm",
        ".block.": ".blocks.",
    }

    def renamed(name: str) -> str:
        last = "layer.2" if name.startswith("decoder") else "layer.1"
        by_stack = {f"{last}.DenseReluDense": "feed_forward", f"{last}.layer_norm": "feed_forward.norm"}
        for old, new in (
            by_stack | {"layer.1.layer_norm": by_stack.get("layer.1.layer_norm", "cross.norm")} | renames
        ).items():
            name = name.replace(old, new)
        return name

    with torch.device("meta"):
        model = T5(config)
    model.load_state_dict({renamed(name): t for name, t in weights.items() if "embed_tokens" not in name}, assign=True)
    return model.eval().requires_grad_(False)
