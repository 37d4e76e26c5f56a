import itertools
import random

import pytest
import torch

import qagn
from bench.programs import SHARED, needs_download
from qagn import _core
from qagn.graph.batch import Batch
from qagn.layers.cores import using_cores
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


@pytest.fixture(scope="module")
def decoding(reader, stories):
    """The scripted model, and what it has read of 48 records, by the size of the batch."""
    model = load_folder(locate("reader"))
    (batch,) = model.built(Batch([parse_record(record, None, 0) for record in stories[:48]]))
    graphs, module = to_device(batch.columns.arrays, torch.device("cpu")), script(model.module)
    with inference():
        read = {size: [module.network.read(graphs, some) for some in torch.arange(48).split(size)] for size in (1, 48)}
    return module, read


@pytest.mark.parametrize(("system", "size"), [("qagn, 48 records a batch", 48), ("one record at a time", 1)])
@pytest.mark.parametrize("beam", [1, 4])
def test_decoder_loop(measure, decoding, system, size, beam):
    """On one core, as each of a job's batches is."""
    module, read = decoding

    def work():
        with inference(), using_cores(1):
            for memory in read[size]:
                module.network.decoder.search(Memory(*memory), beam, module.answer_tokens, module.length_penalty)

    measure(f"The reader's decoder loop, beam {beam}", system, work, items=48)


def time_the_reader(measure, group, records):
    """Once, by a predictor whose encoder has seen no story."""
    predictor = qagn.Predictor.load("reader", "cpu")
    measure(group, "qagn.Predictor", lambda: list(predictor.predict(records)), items=len(records), rounds=1, warm=False)


def test_the_reader(measure, reader, stories):
    time_the_reader(measure, "`reader`, 180 questions", stories[:180])


def test_the_reader_on_a_megabyte(measure, reader, stories):
    texts = itertools.cycle(dict.fromkeys(text for record in stories for text in record["supports"]))
    book = " ".join(f"Chapter {number}. {text}" for number, text in zip(range(1000), texts, strict=False))[:1_000_000]
    time_the_reader(measure, "`reader`, a megabyte of supports", [stories[0] | {"supports": [book]}])
