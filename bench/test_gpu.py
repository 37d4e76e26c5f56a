"""`make gpu` runs these. The marks are for an H100 with 16 cores. Pretend CUDA runs a few records, to try the code."""

import json
import multiprocessing
import random
from collections import namedtuple
from concurrent.futures import ProcessPoolExecutor

import pytest
import torch
from huggingface_hub import try_to_load_from_cache

import qagn
from bench.test_models import layer_work
from qagn.cli.main import run
from qagn.graph.workers import usable_cpus
from qagn.systems.extractor.system import Extractor
from tests import generated
from tests.gpu import random_weights
from tests.gpu.conftest import gpu, pretend  # noqa: F401 (fixtures)

English = namedtuple("English", ["questions", "corpus", "model", "note"])
ENGLISH = "GPU: English questions (the mark is 2,000/s)"
QUESTIONS = (
    "Where is {museum}?",
    "In which country is the town where {museum} is?",
    "Is {museum} in {town}?",
    "What does {town} have?",
)


@pytest.fixture
def predict(measure, gpu, tmp_path):  # noqa: F811
    """Times the second of two jobs, so that CUDA's own start is left out."""

    def predict(group, system, source, *options):
        arguments = [source, *options, "--device", gpu, "-o", tmp_path / "out", "--summary", tmp_path / "summary"]
        assert measure.benchmark.pedantic(run, [list(map(str, arguments))], {"only": "predict"}, warmup_rounds=1) == 0
        summary = json.loads((tmp_path / "summary").read_text())
        measure.record(group, system, summary["seconds"], summary["records"], torch.cuda.max_memory_allocated(gpu))

    return predict


@pytest.mark.parametrize("options", [[], ["--explain"]], ids=["plain", "explain"])
def test_wikihop_records(predict, input_of, pretend, options):  # noqa: F811
    system = " ".join(["qagn-predict", *options])
    predict("GPU: WikiHop records (the mark is 40,000/s)", system, input_of(8 if pretend else 200_000), *options)


@pytest.fixture(scope="module")
def english(pretend, tmp_path_factory):  # noqa: F811
    """10,000 passages of HotpotQA's length. Random weights cost as much a window, but lead to other hops."""
    folder, generator, passages, questions = tmp_path_factory.mktemp("english"), random.Random(0), [], []
    for _ in range(2 if pretend else 5000):
        museum, town, country = (generated.name(generator, 2) for _ in range(3))
        for title, lead in ((museum, f"is a museum in {town}."), (town, f"is a town in {country}. It has a market.")):
            rest = (" ".join(generator.choices(generated.FILLER.split(), k=19)).capitalize() + "." for _ in range(4))
            passages.append({"title": title, "text": " ".join([title, lead, *rest])})
        questions += [{"question": question.format(museum=museum, town=town)} for question in QUESTIONS]
    (corpus := folder / "corpus.jsonl").write_bytes(generated.jsonl(passages))

    base = Extractor.Config()
    if not pretend and isinstance(try_to_load_from_cache(base.base, "model.safetensors", revision=base.revision), str):
        return English(questions, corpus, "extractor", "")
    texts = [passage["text"] for passage in passages] + [each["question"] for each in questions]
    sizes = random_weights.TINY if pretend else random_weights.TINYROBERTA
    return English(questions, corpus, random_weights.extractor(folder / "model", texts, sizes), ", random weights")


def test_english_questions(predict, english, tmp_path):
    (source := tmp_path / "questions.jsonl").write_bytes(generated.jsonl(english.questions[:5000]))
    predict(ENGLISH, f"qagn-predict{english.note}", source, "--corpus", english.corpus, "--model", english.model)


def count_rows(predictor, records):
    return sum(row.error is None for row in predictor.predict(records))


def test_english_questions_in_a_process_for_each_core(measure, english, gpu, pretend):  # noqa: F811
    """The plans are Python, so one process's GIL can't keep a GPU busy. Pretend CUDA doesn't reach new processes."""
    predictor = qagn.Predictor.load(english.model, "cpu" if pretend else gpu, threads=1, corpus=english.corpus)
    parts = [english.questions[start : start + 256] for start in range(0, len(english.questions), 256)]
    processes = 1 if pretend else min(usable_cpus(), 16)
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:

        def work():
            assert sum(pool.map(count_rows, [predictor] * len(parts), parts)) == len(english.questions)

        measure(ENGLISH, f"qagn in {processes} processes{english.note}", work, items=len(english.questions), rounds=2)


@pytest.mark.parametrize("system", ["qagn", "PyG"])
def test_three_layers(measure, sample, gpu, pretend, system):  # noqa: F811
    if system == "PyG":
        pytest.importorskip("torch_geometric")
    size, rounds = (1, 1) if pretend else (1024, 10)
    with torch.cuda.device(gpu):
        work = layer_work(sample, system, 128, torch.device(gpu), size=size)
        measure("GPU: three R-GCN layers, width 128", system, work, items=4 * size, rounds=rounds)
