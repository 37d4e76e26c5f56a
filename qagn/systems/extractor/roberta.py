"""RoBERTa (Liu et al. 2019) on unpadded tokens, with low-rank adapters (Hu et al. 2022). It can be scripted."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qagn.layers.sequences import Sequences, attend


class Adapted(nn.Module):
    """W x + B A x, where only A and B are trained."""

    def __init__(self, base: nn.Linear, rank: int) -> None:
        super().__init__()
        self.base: nn.Module = base
        self.down = nn.Parameter(torch.randn(rank, base.in_features) / base.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(base.out_features, rank))

    def forward(self, x: Tensor) -> Tensor:
        return torch.addmm(self.base(x), F.linear(x, self.down), self.up.t())


class Layer(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, inner, epsilon = config["hidden_size"], config["intermediate_size"], config["layer_norm_eps"]
        self.heads = config["num_attention_heads"]
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.widen, self.narrow = nn.Linear(width, inner), nn.Linear(inner, width)
        self.attention_norm, self.output_norm = nn.LayerNorm(width, epsilon), nn.LayerNorm(width, epsilon)

    def forward(self, x: Tensor, windows: Sequences) -> Tensor:
        """x: [tokens, width], the windows end to end."""
        q, kv = self.qkv(x).split([x.shape[1], 2 * x.shape[1]], 1)
        attended = attend(q * (self.heads / x.shape[1]) ** 0.5, kv, windows, windows, self.heads, None)
        x = self.attention_norm(x + self.mix(attended))
        return self.output_norm(x + self.narrow(F.gelu(self.widen(x))))


class Roberta(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width = config["hidden_size"]
        self.first_position = config["pad_token_id"] + 1
        self.words = nn.Embedding(config["vocab_size"], width)
        self.positions = nn.Embedding(config["max_position_embeddings"], width)
        self.segments = nn.Embedding(config["type_vocab_size"], width)
        self.norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.layers = nn.ModuleList(Layer(config) for _ in range(config["num_hidden_layers"]))
        self.ends = nn.Linear(width, 2)  # scores of a token as the answer's first and last

    def forward(self, tokens: Tensor, windows: Sequences) -> Tensor:
        """[tokens] to [tokens, width]."""
        x = self.words(tokens) + self.positions(windows.places + self.first_position) + self.segments.weight[0]
        x = self.norm(x)
        for layer in self.layers:
            x = layer(x, windows)
        return x

    def adapt(self, rank: int, layers: int) -> None:
        """Make the top `layers` trainable. The backward pass stops below them."""
        self.ends.requires_grad_(True)
        for layer in list(self.layers)[-layers:]:
            for name, child in list(layer.named_children()):
                if isinstance(child, nn.Linear):
                    setattr(layer, name, Adapted(child, rank))
                else:
                    child.requires_grad_(True)

    @torch.no_grad()
    def merge(self) -> None:
        """Fold the adapters into the weights, so that they cost nothing to run."""
        for layer in self.layers:
            for name, child in list(layer.named_children()):
                if isinstance(child, Adapted):
                    assert isinstance(child.base, nn.Linear)
                    child.base.weight = nn.Parameter(child.base.weight.addmm(child.up, child.down), False)
                    setattr(layer, name, child.base)


_RENAMES = {
    "roberta.embeddings.word_embeddings": "words",
    "roberta.embeddings.position_embeddings": "positions",
    "roberta.embeddings.token_type_embeddings": "segments",
    "roberta.embeddings.LayerNorm": "norm",
    "roberta.encoder.layer": "layers",
    "attention.output.dense": "mix",
    "attention.output.LayerNorm": "attention_norm",
    "intermediate.dense": "widen",
    "output.dense": "narrow",
    "output.LayerNorm": "output_norm",
    "attention.self.query": "qkv",
    "qa_outputs": "ends",
}


def from_hugging_face(config: dict[str, Any], weights: dict[str, Tensor]) -> Roberta:
    """From the files of a RobertaForQuestionAnswering."""
    state = {}
    for name, weight in weights.items():
        if ".self.query." in name:
            weight = torch.cat([weights[name.replace("query", part)] for part in ("query", "key", "value")])
        for old, new in _RENAMES.items():
            name = name.replace(old, new)
        state[name] = weight
    with torch.device("meta"):
        model = Roberta(config)
    model.load_state_dict({name: state[name].float() for name in model.state_dict()}, assign=True)
    return model.eval().requires_grad_(False)
