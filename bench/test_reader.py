import itertools
import random

import pytest
import torch

import qagn
from bench.programs import SHARED, needs_download
from qagn import _core
from qagn.graph.batch import Batch
from qagn.layers.devices import to_device
from qagn.layers.scripting import inference, script
from qagn.records.inputs import read_objects
from qagn.records.record import parse_record
from qagn.systems.generative.conceptnet import read_conceptnet
from qagn.systems.generative.paths import PathFinder
from qagn.systems.generative.pointer import Memory
from qagn.systems.saving import load_folder, locate, read_manifest
from tests import generated
from tests.systems import plain_paths as plain


@pytest.fixture(scope="module")
def stories():
    if (SHARED / "data/narrativeqa").exists():
        return [record for record, _ in itertools.islice(read_objects(SHARED / "data/narrativeqa/qaps.csv#valid"), 960)]
    asked = {"question": "Which trade route crosses the plain?", "candidates": []}
    return [record | asked for record in generated.questions(32, supports=8, sentences=5) for _ in range(30)]


@pytest.fixture(scope="module")
def conceptnet(tmp_path_factory):
    if not (path := SHARED / "data/conceptnet/triples.tsv.gz").exists():
        generator, words = random.Random(0), generated.FILLER.split() + [f"w{n}" for n in range(500)]
        path = tmp_path_factory.mktemp("conceptnet") / "triples.tsv"
        path.write_text("".join("IsA\t{}\t{}\n".format(*generator.sample(words, 2)) for _ in range(30_000)))
    return read_conceptnet(path)


@pytest.fixture(scope="module")
def reader():
    name, _, revision = read_manifest(locate("reader")).architecture["encoder"].partition("@")
    needs_download(name, revision, "reader")


@pytest.mark.parametrize("system", ["qagn", "plain Python"])
def test_commonsense_paths(measure, stories, conceptnet, system):
    """The peer has the core find its concepts for it, and must give the same paths."""
    finder, records, (names, relations, triples) = PathFinder(conceptnet), stories[::24], conceptnet
    questions, contexts = [r["question"] for r in records], [r["supports"] for r in records]

    def ours():
        return finder.columns(questions, contexts)["path_steps"]

    def theirs():
        found = []
        for question, context in zip(questions, contexts, strict=True):
            asked, *read = ([names[n] for n in finder.graph.mentioned(text)] for text in (question, *context))
            found += peer.find(asked, itertools.chain(*read), _core.tokens(context).counts.sum().item())
        return found

    if system != "qagn":
        alike = _core.NameFinder(names).first_alike
        peer = plain.Paths([(relations[r], names[alike(a)], names[alike(b)]) for a, r, b in triples.tolist()])
        peer.size = len(names)
        assert theirs() == finder.spell(ours())
    measure("Commonsense paths", system, ours if system == "qagn" else theirs, items=len(records), rounds=2)


@pytest.mark.parametrize("system", ["qagn, 48 records a batch", "one record at a time"])
@pytest.mark.parametrize("beam", [1, 4])
def test_decoder_loop(measure, reader, stories, system, beam):
    model, size = load_folder(locate("reader")), 48 if system.startswith("qagn") else 1
    (batch,) = model.built(Batch([parse_record(record, None, 0) for record in stories[:48]]))
    graphs, module = to_device(batch.columns.arrays, torch.device("cpu")), script(model.module)
    with inference():
        memories = [Memory(*module.network.read(graphs, some)) for some in torch.arange(48).split(size)]

    def work():
        with inference():
            for memory in memories:
                module.network.decoder.search(memory, beam, module.answer_tokens, module.length_penalty)

    measure(f"The reader's decoder loop, beam {beam}", system, work, items=48)


@pytest.mark.parametrize("count", [1, 96, 960])
def test_the_reader(measure, reader, stories, count):
    """Each run has a predictor of its own, whose encoder has seen no story."""
    predictors = [qagn.Predictor.load("reader", "cpu") for _ in range(2)]
    work = lambda: list(predictors.pop().predict(stories[:count]))  # noqa: E731
    measure(f"`reader`, {count} questions", "qagn.Predictor", work, items=count, rounds=1)
