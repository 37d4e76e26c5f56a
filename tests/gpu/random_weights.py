"""Stand-ins for the models that need a download, in Hugging Face's own formats."""

import json

import pytest
import safetensors.torch
import tokenizers
import torch

from qagn.systems.saving import BUNDLED, CONFIG, save_folder
from qagn.training.presets import configure
from tests import generated

TINY = {"hidden_size": 128, "intermediate_size": 128, "num_attention_heads": 2, "num_hidden_layers": 2}
TINYROBERTA = {"hidden_size": 768, "intermediate_size": 3072, "num_attention_heads": 12, "num_hidden_layers": 6}


def roberta(folder, texts, sizes=TINY):
    """Its tokenizer is trained on `texts`."""
    transformers = pytest.importorskip("transformers")
    config = transformers.RobertaConfig(
        vocab_size=_tokenizer(folder, texts), max_position_embeddings=514, initializer_range=0.2, **sizes
    )
    return _saved(folder, transformers.RobertaForQuestionAnswering, config)


def extractor(folder, texts=None, sizes=TINY):
    """A model folder."""
    texts = texts or [record["supports"][0] for record in generated.stories(50)]
    system, settings = configure("extractor", [f"base={roberta(folder / 'base', texts, sizes)}"])
    system.create(settings)
    save_folder(system, folder)
    return folder


def accurate(folder):
    """A model folder: `accurate` with a small language model."""
    transformers = pytest.importorskip("transformers")
    words = _tokenizer(base := folder / "base", [generated.FILLER])
    sizes = {"vocab_size": words, "d_model": 128, "d_kv": 32, "d_ff": 128, "num_layers": 1, "num_heads": 4}
    config = transformers.T5Config(
        **sizes, feed_forward_proj="gated-gelu", tie_word_embeddings=False, decoder_start_token_id=0
    )
    _saved(base, transformers.T5ForConditionalGeneration, config)
    manifest = json.loads((BUNDLED / "accurate" / CONFIG).read_text())
    manifest["architecture"]["language_model"] = str(base)
    (folder / CONFIG).write_text(json.dumps(manifest))
    return folder


def _tokenizer(folder, texts):
    """Returns its size."""
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = tokenizers.ByteLevelBPETokenizer(trim_offsets=True)
    tokenizer.train_from_iterator(texts, 50_000, 1, special_tokens=["<s>", "<pad>", "</s>"], show_progress=False)
    tokenizer.save(str(folder / "tokenizer.json"))
    return tokenizer.get_vocab_size()


def _saved(folder, model, config):
    torch.manual_seed(0)
    weights = {name: weight.clone() for name, weight in model(config).state_dict().items()}
    safetensors.torch.save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config.to_dict() | {"architectures": [model.__name__]}))
    return folder
