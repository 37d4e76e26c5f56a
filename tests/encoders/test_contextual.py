import json
import shutil

import h5py
import numpy as np
import pytest
import torch

import qagn
from qagn.encoders.catalogue import load_contextual
from qagn.encoders.contextual import ContextualEncoder, _windows
from qagn.encoders.elmo import ElmoTokenizer, load_elmo
from qagn.graph.builder import build_batches
from qagn.layers.scripting import script
from qagn.records.record import parse_record
from tests import generated
from tests.encoders import tiny


@pytest.fixture(scope="module", params=["elmo", "bert"])
def folder(request, tmp_path_factory):
    return getattr(tiny, request.param)(tmp_path_factory.mktemp(request.param))


def batch_of(records):
    return next(build_batches([parse_record(record, None, 0) for record in records]))


def test_elmo_gives_the_reference_outputs(data):
    """The reference carried each row's state from one sentence to the next, so the test does too."""
    elmo, tokenizer = load_elmo(data / "elmo/options.json", data / "elmo/lm_weights.hdf5"), ElmoTokenizer()
    scripted = script(elmo)
    for row, sentences in enumerate(json.loads((data / "elmo/sentences.json").read_text())):
        state = torch.zeros(4, 1, 16), torch.zeros(4, 1, 64)
        with h5py.File(data / f"elmo/lm_embeddings_{row}.hdf5", locking=False) as expected:
            for number, sentence in enumerate(sentences):
                ids = torch.tensor(
                    np.concatenate([tokenizer.prefix, tokenizer.ids_of(sentence.split()), tokenizer.suffix])
                )
                inputs = ids[None], torch.tensor([len(ids)])
                found = elmo.continuing(*inputs, *state)
                np.testing.assert_allclose(
                    found[0, 1:-1, -32:], np.concatenate(expected[str(number)], 1), atol=1e-5, rtol=0
                )
                if number == 0:
                    torch.testing.assert_close(scripted(*inputs), found)


def test_a_nodes_vector_is_the_mean_over_its_tokens_whatever_the_batch(folder, examples):
    encoder, batch = load_contextual(str(folder)), batch_of(examples)
    vectors, graph = encoder.columns(batch)["node_vectors"], qagn.build_graph(examples[0])
    for node in range(len(graph)):
        ids, spans = encoder.tokenizer.split(examples[0]["supports"][graph.document[node]])
        ids = torch.tensor(np.concatenate([encoder.tokenizer.prefix, ids, encoder.tokenizer.suffix]))
        alone = encoder.module(ids[None], torch.tensor([len(ids)]))[0, 1:-1]
        inside = (spans[:, 0] >= graph.start[node]) & (spans[:, 1] <= graph.end[node])
        np.testing.assert_allclose(vectors[node], alone[inside].mean(0), atol=5e-3)


def test_each_distinct_text_is_encoded_once_and_a_long_one_is_never_cut(folder, examples):
    real, lengths = load_contextual(str(folder)), []
    real.module.register_forward_hook(lambda _, inputs, __: lengths.extend(inputs[1].tolist()))
    encoder = ContextualEncoder("counted", real.module, real.tokenizer, real.width)
    for _ in range(2):
        encoder.columns(batch_of(examples[:1] * 3))
    assert len(lengths) == len(examples[0]["supports"]) + 1 and lengths == sorted(lengths, reverse=True)

    long = {"query": "r s", "candidates": ["end"], "supports": ["a b " * 700 + "end"]}
    assert np.abs(encoder.columns(batch_of([long]))["node_vectors"]).sum() > 0
    assert max(lengths) == real.tokenizer.window + 2


def test_windows_keep_each_token_once():
    for tokens in range(100):
        windows = list(_windows(tokens, 16))
        assert [t for _, kept in windows for t in range(tokens)[kept]] == list(range(tokens))
        assert all(seen.start <= kept.start and kept.stop <= seen.stop <= seen.start + 16 for seen, kept in windows)


def test_a_contextual_model_trains_from_a_store_and_exports_with_its_encoder(folder, cli, write, tmp_path):
    encoder = shutil.copytree(folder, tmp_path / "encoder")
    source = write("in.jsonl", generated.questions(20, supports=3, sentences=1))
    cli("build", source, "--encoder", "encoder", "--precision", "float32", "-o", "in.h5")
    settings = [part for s in ("encoder=encoder", "width=16", "epochs=1") for part in ("--set", s)]
    cli("train", "in.h5", "--valid", source, "--preset", "pos-qagn-late", *settings, "-o", "model")
    cli("export", "model", "-o", "model.pt")
    records = [json.loads(line) for line in source.open("rb")]
    expected = [row.probability for row in qagn.Predictor.load(tmp_path / "model").predict(records)]
    shutil.rmtree(encoder)
    rows = cli.rows("predict", source, "in.h5", "--model", "model.pt")
    assert [row["probability"] for row in rows] == pytest.approx(2 * expected, abs=1e-4)
