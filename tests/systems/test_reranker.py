import json
import random
import shutil

import pytest
import torch

import qagn
from qagn.layers.scripting import script
from qagn.layers.t5 import from_hugging_face
from qagn.systems.export import export_model
from qagn.systems.rerank import system
from qagn.systems.saving import BUNDLED
from tests.conftest import ROOT

transformers = pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def pretrained():
    torch.manual_seed(0)
    sizes = {"vocab_size": 300, "d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 3}
    config = transformers.T5Config(
        **sizes, feed_forward_proj="gated-gelu", tie_word_embeddings=False, decoder_start_token_id=0
    )
    original = transformers.T5ForConditionalGeneration(config).eval()
    return original, from_hugging_face(config.to_dict(), original.state_dict())


def test_scores_equal_those_of_transformers(pretrained):
    original, ours = pretrained
    prompt, answers = torch.randint(2, 300, [400]), [torch.randint(2, 300, [n]) for n in (1, 30, 4)]
    with torch.no_grad():
        expected = torch.stack([-original(prompt[None], labels=a[None]).loss * len(a) for a in answers])
    torch.testing.assert_close(script(ours)(prompt, torch.cat(answers), torch.tensor([1, 30, 4])), expected)


@pytest.fixture
def accurate(pretrained, monkeypatch):
    """The bundled system, with a small random reader in place of the download."""
    import tokenizers

    letters = {piece: number for number, piece in enumerate(["<pad>", "</s>", "<unk>", *map(chr, range(32, 256))])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(letters, [], unk_token="<unk>"))
    monkeypatch.setattr(system, "download", lambda *_: (pretrained[1], tokenizer.to_str()))
    return qagn.Predictor.load("accurate", "cpu", precision="float32")


def probabilities(predictor, records):
    return [{r.candidate: r.probability for r in row.ranking} for row in predictor.predict(records, top_k=99)]


def test_the_reader_changes_scores_whatever_the_order_and_exports(accurate, predictor, examples, tmp_path):
    records = [
        *examples,
        examples[0] | {"supports": [], "candidates": [f"c{n}" for n in range(20)]},
        examples[0] | {"candidates": ["x", "X"]},
    ]
    expected = probabilities(accurate, records)
    assert expected[0] != pytest.approx(probabilities(predictor, records)[0], abs=1e-3)
    generator = random.Random(0)
    shuffled = [r | {key: generator.sample(r[key], len(r[key])) for key in ("supports", "candidates")} for r in records]
    export_model(BUNDLED / "accurate", tmp_path / "accurate.pt")
    exported = qagn.Predictor.load(tmp_path / "accurate.pt")
    for found in (probabilities(accurate, shuffled), probabilities(exported, records)):
        for a, b in zip(found, expected, strict=True):
            assert a == pytest.approx(b, abs=1e-4)


def test_the_released_config_gives_the_same_model(accurate, examples):
    released = qagn.Predictor.load(ROOT / "tests/formats/1/bundled/accurate", "cpu", precision="float32")
    assert released.system.model.config.language_model_weight == 0.297
    released.system.model.module.mixture.copy_(accurate.system.model.module.mixture)
    assert probabilities(released, examples) == probabilities(accurate, examples)


def test_a_reader_that_cannot_be_fetched_gets_one_message(predict, write, examples, tmp_path, monkeypatch):
    folder = shutil.copytree(BUNDLED / "accurate", tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    assert len(config["architecture"]["revision"]) == 40
    monkeypatch.setenv("HF_HUB_OFFLINE", "1"), monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    assert "can't be fetched from Hugging Face" in predict(write("in.jsonl", examples), "--model", folder, status=2).err


def test_a_plain_statement_stands_whatever_the_language_model_says(accurate, predictor):
    record = {"query": "country Orvale Mill", "supports": ["Orvale Mill is in Peru."], "candidates": ["Chile", "Peru"]}
    (row,), (expected,) = (model.predict([record], explain=True) for model in (accurate, predictor))
    assert (row.answer, row.basis, row.evidence) == ("Peru", "stated", expected.evidence)
    assert row.probability == pytest.approx(expected.probability)
