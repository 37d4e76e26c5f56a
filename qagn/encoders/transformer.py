"""Any Hugging Face encoder with a fast tokenizer, by name or folder."""

import json
import os
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from qagn.errors import import_extra
from qagn.graph.columns import Array
from qagn.layers.moving import follow_inputs

_MOST_WINDOW = 512


class TransformerTokenizer:
    """Made from a JSON description, so that an export can carry it."""

    def __init__(self, description: str) -> None:
        self.description = description
        fields = json.loads(description)
        self._tokenizer = import_extra("tokenizers", "transformers").Tokenizer.from_str(fields["tokenizer"])
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # a "[SEP]" in a user's text stays text
        wrapped = self._tokenizer.encode("a")
        own = [place for place, special in enumerate(wrapped.special_tokens_mask) if not special]
        self.prefix, self.suffix = np.array(wrapped.ids[: own[0]], int), np.array(wrapped.ids[own[-1] + 1 :], int)
        self.window = fields["window"] - len(self.prefix) - len(self.suffix)

    def split(self, text: str) -> tuple[Array, Array]:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        return np.array(encoding.ids, np.int64), np.array(encoding.offsets, np.int64).reshape(-1, 2)


class Transformer(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, self.width = model, model.config.hidden_size

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """ids: [texts, tokens]. Returns the last layer, [texts, tokens, width]."""
        mask = torch.ones_like(ids).cumsum(1) <= lengths.unsqueeze(1)
        return self.model(input_ids=ids, attention_mask=mask.long())[0]

    def traced(self) -> torch.jit.ScriptModule:
        """`transformers` can't be scripted. The example has padding, so that the trace keeps the mask."""
        example = torch.ones(2, 8, dtype=torch.int64), torch.tensor([8, 5])
        module: torch.jit.ScriptModule = torch.jit.trace(self, example, check_trace=False)
        follow_inputs(module)
        return module


def load_transformer(name: str) -> tuple[Transformer, TransformerTokenizer]:
    """A name may end in @revision."""
    transformers = import_extra("transformers", "transformers")
    name, _, revision = (name, "", "") if os.path.isdir(name) else name.partition("@")
    source = {"revision": revision or "main", "trust_remote_code": False}
    logging = transformers.utils.logging
    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32, **source)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
    finally:
        if had_bars:
            logging.enable_progress_bar()
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    # Less two, for the models whose positions start after the padding id.
    positions = getattr(model.config, "max_position_embeddings", _MOST_WINDOW + 2) - 2
    window = min(_MOST_WINDOW, tokenizer.model_max_length, positions)
    description = json.dumps({"tokenizer": tokenizer.backend_tokenizer.to_str(), "window": window})
    return Transformer(model).eval().requires_grad_(False), TransformerTokenizer(description)
