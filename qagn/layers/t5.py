"""T5 version 1.1 (Raffel et al. 2020) on unpadded prompts, in a form that can be scripted.

A prompt's keys and values are computed once, for all the answers that are scored and the one that is written.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

from qagn.layers.sequences import Sequences, attend


class Attention(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, inner = config["d_model"], config["num_heads"] * config["d_kv"]
        self.heads = config["num_heads"]
        self.norm = nn.RMSNorm(width, config["layer_norm_epsilon"])
        self.q, self.kv = nn.Linear(width, inner, bias=False), nn.Linear(width, 2 * inner, bias=False)
        self.o = nn.Linear(inner, width, bias=False)

    def forward(self, normed: Tensor, kv: Tensor, queries: Sequences, keys: Sequences, bias: Tensor | None) -> Tensor:
        return self.o(attend(self.q(normed), kv, queries, keys, self.heads, bias))


class FeedForward(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self.norm = nn.RMSNorm(config["d_model"], config["layer_norm_epsilon"])
        self.wi = nn.Linear(config["d_model"], 2 * config["d_ff"], bias=False)
        self.wo = nn.Linear(config["d_ff"], config["d_model"], bias=False)

    def forward(self, x: Tensor) -> Tensor:
        if not x.is_cpu:
            return self._transform(x)
        return torch.cat([self._transform(rows) for rows in x.split(1024)])  # more would be fresh pages of memory

    def _transform(self, x: Tensor) -> Tensor:
        gate, value = self.wi(self.norm(x)).chunk(2, 1)
        # GELU's tanh form, written with the sigmoid, which torch computes several times as fast.
        opening = (gate * gate).mul_(0.0713548162726).add_(1.5957691216057).mul_(gate).sigmoid_()
        return self.wo(opening.mul_(gate).mul_(value))


class EncoderBlock(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self.own, self.feed_forward = Attention(config), FeedForward(config)

    def forward(self, x: Tensor, prompts: Sequences, bias: Tensor) -> Tensor:
        normed = self.own.norm(x)
        x = x + self.own(normed, self.own.kv(normed), prompts, prompts, bias)
        return x + self.feed_forward(x)


class DecoderBlock(nn.Module):
    """Its steps are in Decoder.forward, which holds the keys and values that they share."""

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self.own, self.cross, self.feed_forward = Attention(config), Attention(config), FeedForward(config)


class Distances(nn.Module):
    """Each head's bias toward a key, by how far it is from the query."""

    def __init__(self, config: dict[str, Any], decoder: bool) -> None:
        super().__init__()
        self.decoder = decoder
        self.buckets = config["relative_attention_num_buckets"] // (1 if decoder else 2)  # for each direction
        self.most_distance = config["relative_attention_max_distance"]
        self.biases = nn.Embedding(config["relative_attention_num_buckets"], config["num_heads"])

    def forward(self, length: int) -> Tensor:
        """[1, heads, length, length]. A decoder's hides the later keys."""
        offsets = torch.arange(1 - length, length, device=self.biases.weight.device)
        by_offset = self.biases(self._bucket(offsets)).t()
        if self.decoder:
            by_offset = by_offset.masked_fill(offsets > 0, -math.inf)
        return by_offset.contiguous().unfold(1, length, 1).flip(1).contiguous().unsqueeze(0)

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


class Encoder(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self.distances = Distances(config, decoder=False)
        self.blocks = nn.ModuleList(EncoderBlock(config) for _ in range(config["num_layers"]))
        self.norm = nn.RMSNorm(config["d_model"], config["layer_norm_epsilon"])

    def forward(self, x: Tensor, prompts: Sequences) -> Tensor:
        bias = self.distances(prompts.longest)
        for block in self.blocks:
            x = block(x, prompts, bias)
        return self.norm(x)


class Decoder(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self.distances = Distances(config, decoder=True)
        self.blocks: Any = nn.ModuleList(DecoderBlock(config) for _ in range(config["num_decoder_layers"]))
        self.norm = nn.RMSNorm(config["d_model"], config["layer_norm_epsilon"])

    def remember(self, encoded: Tensor) -> list[Tensor]:
        """Each block's keys and values for the prompts."""
        return [block.cross.kv(encoded) for block in self.blocks]

    def forward(
        self,
        x: Tensor,
        answers: Sequences,
        by_prompt: Sequences,
        memory: list[Tensor],
        prompts: Sequences,
        past: list[Tensor],
    ) -> tuple[Tensor, list[Tensor]]:
        """x: the answers' tokens, which `by_prompt` groups by their prompt. Returns its states, and the next `past`.

        past: each block's keys and values for the answers so far, which then come a token at a time; else empty.
        """
        seen = past[0].shape[1] if len(past) > 0 else 0
        keys = Sequences([seen + length for length in answers.lengths], x.device)
        bias = self.distances(keys.longest)[:, :, seen:]
        present: list[Tensor] = []
        for number, block in enumerate(self.blocks):
            normed = block.own.norm(x)
            kv = block.own.kv(normed).unsqueeze(1)
            present.append(torch.cat([past[number], kv], 1) if seen > 0 else kv)
            x = x + block.own(normed, present[number].flatten(0, 1), answers, keys, bias)
            x = x + block.cross(block.cross.norm(x), memory[number], by_prompt, prompts, None)
            x = x + block.feed_forward(x)
        return self.norm(x), present


class T5(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self.start, self.end = config["decoder_start_token_id"], config["eos_token_id"]
        self.shared = nn.Embedding(config["vocab_size"], config["d_model"])
        self.encoder, self.decoder = Encoder(config), Decoder(config)
        self.lm_head = nn.Linear(config["d_model"], config["vocab_size"], bias=False)

    def forward(
        self, tokens: Tensor, lengths: list[int], offered: Tensor, offered_lengths: list[list[int]], most_written: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """tokens: prompts of `lengths`, end to end. offered: at least one answer to each, with their end tokens.

        Returns log P(answer | prompt) for each offered answer; the tokens of the answer that it would write itself,
        [prompts, at most `most_written`], filled up with end tokens; and log P of that answer, [prompts].
        """
        prompts = Sequences(lengths, tokens.device)
        memory = self.decoder.remember(self.encoder(self.shared(tokens), prompts))
        written, written_scores = self._write(memory, prompts, most_written)
        return self._score(memory, prompts, offered, offered_lengths), written, written_scores

    def _score(self, memory: list[Tensor], prompts: Sequences, offered: Tensor, lengths: list[list[int]]) -> Tensor:
        each: list[int] = []
        for own_lengths in lengths:
            each += own_lengths
        answers, by_prompt = Sequences(each, offered.device), Sequences([sum(own) for own in lengths], offered.device)
        previous = offered.roll(1).masked_fill(answers.places == 0, self.start)
        states, _ = self.decoder(self.shared(previous), answers, by_prompt, memory, prompts, [])
        return answers.padded(self.lm_head(states).log_softmax(1).gather(1, offered.unsqueeze(1))).sum([1, 2])

    def _write(self, memory: list[Tensor], prompts: Sequences, most: int) -> tuple[Tensor, Tensor]:
        """Greedily."""
        count, device = len(prompts.lengths), memory[0].device
        singles, scores = Sequences([1] * count, device), torch.zeros([count], device=device)
        written = [torch.full([count], self.start, dtype=torch.long, device=device)]
        past: list[Tensor] = []
        for _ in range(most):
            has_ended = written[-1] == self.end
            if bool(has_ended.all()):
                break
            states, past = self.decoder(self.shared(written[-1]), singles, singles, memory, prompts, past)
            score, token = self.lm_head(states).log_softmax(1).max(1)
            written.append(token.masked_fill(has_ended, self.end))
            scores += score.masked_fill(has_ended, 0.0)
        return torch.stack(written, 1)[:, 1:], scores


_RENAMES = {
    "block.0.layer.0.SelfAttention.relative_attention_bias": "distances.biases",
    "layer.0.SelfAttention": "own",
    "layer.0.layer_norm": "own.norm",
    "layer.1.EncDecAttention": "cross",
    "final_layer_norm": "norm",
    ".block.": ".blocks.",
}
_JOINED = {"kv": ("k", "v"), "wi": ("wi_0", "wi_1")}


def from_hugging_face(config: dict[str, Any], weights: dict[str, Tensor]) -> T5:
    """It empties `weights` as it goes, so that memory holds each of them once."""
    renamed = {_renamed(name): weights.pop(name) for name in list(weights)}
    with torch.device("meta"):
        model = T5(config)
    state = {}
    for name in model.state_dict():
        kind = name.split(".")[-2]
        parts = [renamed.pop(name.replace(f".{kind}.", f".{part}.")) for part in _JOINED.get(kind, (kind,))]
        state[name] = torch.cat(parts) if len(parts) > 1 else parts[0]
    model.load_state_dict(state, assign=True)
    return model.eval().requires_grad_(False)


def _renamed(name: str) -> str:
    last = "layer.2" if name.startswith("decoder") else "layer.1"
    by_stack = {f"{last}.DenseReluDense": "feed_forward", f"{last}.layer_norm": "feed_forward.norm"}
    for old, new in [*by_stack.items(), ("layer.1.layer_norm", "cross.norm"), *_RENAMES.items()]:
        name = name.replace(old, new)
    return name
