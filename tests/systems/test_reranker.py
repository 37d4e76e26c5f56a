import json
import random
import shutil

import pytest
import torch

import qagn
from qagn.layers import t5
from qagn.layers.devices import CPU
from qagn.layers.scripting import script
from qagn.layers.sequences import attend_padded
from qagn.records.record import parse_record
from qagn.systems.export import export_model
from qagn.systems.rerank import system
from qagn.systems.rerank.language_model import Prompt, replies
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
    return original, t5.from_hugging_face(config.to_dict(), original.state_dict())


@pytest.mark.parametrize("form", ["scripted", "padded"])
def test_a_batch_is_scored_and_answered_as_transformers_does_each_prompt(pretrained, form, monkeypatch):
    original, ours = pretrained
    if form == "padded":  # as on a GPU
        monkeypatch.setattr(t5, "attend", attend_padded)
    lengths = {400: (1, 30, 4), 7: (2,), 50: (3, 3)}
    prompts = [Prompt(tokens(size), list(map(tokens, sizes))) for size, sizes in lengths.items()]
    found = replies(script(ours) if form == "scripted" else ours, prompts, CPU, most_written=6)
    for prompt, reply in zip(prompts, found, strict=True):
        given = torch.tensor([prompt.tokens])
        written = original.generate(given, max_new_tokens=6, do_sample=False)[0, 1:].tolist()
        with torch.no_grad():
            expected = [-original(given, labels=torch.tensor([a])).loss * len(a) for a in [*prompt.answers, written]]
        assert reply.written[: len(written)] == written
        assert [*reply.scores, reply.written_score] == pytest.approx(list(map(float, expected)), abs=1e-3)


def tokens(count):
    return random.Random(count).choices(range(2, 300), k=count)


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


def test_the_released_config_gives_the_smaller_model(accurate, examples):
    released, smaller = (
        qagn.Predictor.load(model, "cpu", precision="float32")
        for model in (ROOT / "tests/formats/1/bundled/accurate", "accurate-base")
    )
    assert probabilities(released, examples) == probabilities(smaller, examples) != probabilities(accurate, examples)


def test_of_a_later_support_only_the_opening_and_the_sentences_with_a_name_are_read(accurate):
    supports = ["Orvale Mill is in Velmor. It is shut.", "Velmor is a town. It has oats. Peru took it in 1900."]
    record = parse_record(
        {"query": "country Orvale Mill", "supports": supports, "candidates": ["Chile", "Peru"]}, None, 0
    )
    prompter = accurate.system.model.prompter
    text = prompter.text_of(prompter.choice_among(record, [-1.0, -1.0], [9.0, 1.0])[1].tokens).replace(" ", "")
    assert "shut" in text and "town" in text and "1900" in text and "oats" not in text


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
