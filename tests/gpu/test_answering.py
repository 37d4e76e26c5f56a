import io
import json

import h5py
import numpy as np
import pytest
import torch

import qagn
from qagn.cli.main import run
from qagn.encoders.catalogue import ready_encoder
from qagn.encoders.transformer import Transformer
from qagn.errors import DeviceWarning
from qagn.layers.devices import resolve_device
from qagn.layers.scripting import inference
from qagn.prediction import gpu as gpu_threads
from qagn.systems import pipeline
from qagn.systems.export import export_model
from qagn.systems.saving import locate
from tests import generated
from tests.conftest import ROOT
from tests.encoders import tiny
from tests.gpu import random_weights
from tests.gpu.agreement import assert_agrees_with_the_cpu

pytestmark = pytest.mark.filterwarnings("error:RNN module weights")
QUESTIONS = [
    {"question": "Which country is the museum in?", "supports": generated.questions(1)[0]["supports"]},
    {"question": "Is Lisbon a city?", "supports": ["Lisbon is a city."]},
    *generated.stories(4),
]


@pytest.fixture(scope="module")
def records(examples):
    return [*examples, generated.with_mentions(2000), {"query": "a", "candidates": ["b"]}, *generated.questions(20)]


def test_auto_takes_the_current_gpu(gpu):
    with torch.cuda.device(gpu):
        assert resolve_device("auto") == resolve_device("cuda") == torch.device(gpu)


def test_the_graph_model_and_its_exports(gpu, records, tmp_path):
    export_model(locate("default"), tmp_path / "model.pt")
    for model in ("default", tmp_path / "model.pt", ROOT / "tests/formats/1/graph-model.pt"):
        assert_agrees_with_the_cpu(model, gpu, records)


def test_a_batch_with_nothing_in_its_graphs(gpu):
    assert_agrees_with_the_cpu("default", gpu, [{"query": "a", "candidates": ["b"]}])


def test_a_corpus_through_the_retriever_the_graph_and_the_extractor(gpu, extractor, tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "EXTRACTOR", extractor)
    corpus, facts = generated.knowledge_base(tmp_path, 40)
    titles = [json.loads(line)["title"] for line in corpus.read_bytes().splitlines()[:4]]
    asked = [{"query": f"country {title}"} for title in titles] + [{"question": f"Where is {t}?"} for t in titles]
    assert_agrees_with_the_cpu("retriever", gpu, asked, corpus=corpus)
    assert_agrees_with_the_cpu("default", gpu, asked + QUESTIONS, corpus=corpus, facts=facts)


def test_accurate_and_its_export(gpu, examples, extractor, tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "EXTRACTOR", extractor)
    export_model(random_weights.accurate(tmp_path), tmp_path / "model.pt")
    for model in (tmp_path, tmp_path / "model.pt"):
        assert_agrees_with_the_cpu(model, gpu, examples[:2] + QUESTIONS[:3])


def test_an_encoder_fills_a_store_in_large_passes(gpu, write, tmp_path):
    source, vectors = write("in.jsonl", generated.questions(8)), {}
    for device in ("cpu", gpu):
        options = ["--encoder", str(tiny.bert(tmp_path)), "--device", device, "--precision", "float32"]
        assert run(["build", str(source), *options, "-o", f"{tmp_path}/{device[:3]}.h5"]) == 0
        with h5py.File(tmp_path / f"{device[:3]}.h5") as store:
            vectors[device] = store["node_vectors"][:]
    np.testing.assert_allclose(vectors[gpu], vectors["cpu"], atol=1e-2)

    encoder, passes = ready_encoder(str(tmp_path), torch.device(gpu), "auto"), []
    encoder.module.register_forward_hook(lambda _, inputs, __: passes.append(inputs[0].numel()))
    list(encoder.encode([support for record in generated.questions(8) for support in record["supports"]]))
    assert max(passes) > 8000


@pytest.mark.parametrize("kind", ["roberta", "distilbert", "mpnet", "modernbert", "deberta-v2", "t5"])
@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
def test_a_traced_encoder_follows_its_input(gpu, kind):
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2, "vocab_size": 99, "pad_token_id": 0}
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, **sizes))
    encoder = Transformer(model.get_encoder() if kind == "t5" else model).eval().requires_grad_(False)
    torch.jit.save(encoder.traced(), saved := io.BytesIO())
    ids, lengths = torch.randint(3, 99, [3, 20]), torch.tensor([20, 20, 9])
    loaded = torch.jit.load(io.BytesIO(saved.getvalue())).to(gpu)
    with inference():
        found = loaded(ids.to(gpu), lengths.to(gpu))
    torch.testing.assert_close(found.cpu(), encoder(ids, lengths), atol=1e-3, rtol=0)


def test_calls_from_ever_new_threads_take_no_more_memory(gpu, pretend, examples):
    if pretend:
        pytest.skip("pretend memory isn't counted")
    predictor = qagn.Predictor.load(device=gpu, threads=16)
    before = torch.cuda.memory_allocated(gpu)
    for _ in range(20):
        assert len(list(predictor.predict(examples * 5000))) == 5000 * len(examples)
    assert torch.cuda.memory_allocated(gpu) - before < 32 * (40 << 20)  # a workspace for each thread


def test_a_job_waits_for_a_full_gpu_and_stops_where_it_can_resume(gpu, fill, write, tmp_path, monkeypatch, capsys):
    records = [record | {"id": n} for n, record in enumerate(generated.questions(1, supports=2) * 4)]
    arguments = ["predict", str(write("in.jsonl", records)), "--device", gpu, "--threads", "1", "-o", f"{tmp_path}/out"]
    monkeypatch.setattr("qagn.records.inputs.CHUNK_RECORDS", 1 / 8)
    monkeypatch.setattr(gpu_threads, "PATIENCE_SECONDS", 0.0)
    with monkeypatch.context() as patch:
        answer = qagn.Predictor.answer
        patch.setattr(qagn.Predictor, "answer", lambda *given: (answer(*given), fill(True))[0])  # after a batch
        assert run(arguments) == 2
    assert "stayed full" in (message := capsys.readouterr().err) and "rows are kept" in message
    fill(True)
    assert run(arguments) == 2 and "ran out of memory as it started" in capsys.readouterr().err

    fill(False)
    assert run(arguments) == 0 and "resuming" in capsys.readouterr().err.lower()
    rows = [json.loads(line) for line in (tmp_path / "out").read_bytes().splitlines()]
    assert [(row["id"], row["answer"]) for row in rows] == [(r["id"], r["answer"]) for r in records]

    predictor = qagn.Predictor.load(device=gpu)
    monkeypatch.setattr(gpu_threads, "PATIENCE_SECONDS", 60.0)
    monkeypatch.setattr(gpu_threads.time, "sleep", lambda _: fill(False))
    fill(True)
    with pytest.warns(DeviceWarning, match="is full; waiting"):
        assert [row.answer for row in predictor.predict(records[:1])] == [records[0]["answer"]]
