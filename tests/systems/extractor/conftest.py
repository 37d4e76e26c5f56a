import json

import pytest
import safetensors.torch
import torch

import qagn
from qagn.errors import ModelError
from tests.systems.extractor import invented


@pytest.fixture(scope="session")
def reading():
    """The default model, once the extractor's base has been fetched."""
    predictor = qagn.Predictor.load(device="cpu", threads=1)
    try:
        next(predictor.predict([{"question": "Who is it?", "supports": ["It is Ana."]}]))
    except ModelError as error:
        pytest.skip(str(error))
    return predictor


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory):
    """A folder in Hugging Face's form, with random weights and a tokenizer of its own."""
    tokenizers, transformers = pytest.importorskip("tokenizers"), pytest.importorskip("transformers")
    folder, tokenizer = tmp_path_factory.mktemp("base"), tokenizers.ByteLevelBPETokenizer(trim_offsets=True)
    texts = [*invented.LINKED_PAGES.values(), *invented.TWO_HOPS]
    tokenizer.train_from_iterator(texts, 600, 1, special_tokens=["<s>", "<pad>", "</s>"], show_progress=False)
    tokenizer.save(str(folder / "tokenizer.json"))
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 2}
    config = transformers.RobertaConfig(vocab_size=600, max_position_embeddings=514, initializer_range=0.2, **sizes)
    torch.manual_seed(0)
    safetensors.torch.save_file(
        transformers.RobertaForQuestionAnswering(config).state_dict(), folder / "model.safetensors"
    )
    (folder / "config.json").write_text(
        json.dumps(config.to_dict() | {"architectures": ["RobertaForQuestionAnswering"]})
    )
    return folder
