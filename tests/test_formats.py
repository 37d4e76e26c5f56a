"""What each release stored still opens, and still answers as it did."""

import hashlib
import json
import random
import shutil

import numpy as np
import pytest

import qagn
from qagn.encoders.static import DEFAULT_WORDS
from qagn.graph.builder import COLUMNS, with_graphs
from qagn.graph.source import batch_of, open_chunks
from tests import generated, plain
from tests.conftest import ROOT

KEPT = ROOT / "tests/formats"
FIRST = KEPT / "1"
RELEASED_DEFAULT = [0.415542, 0.905704, 0.672833, 0.906715, 0.873475, 0.892515]


@pytest.fixture(scope="module")
def records():
    with qagn.GraphStore(FIRST / "graphs.h5") as store:
        return [graph.record for graph in store]


def checksums(records):
    """To release a new column, add its line to columns.json. Never change a line."""
    generator = random.Random(0)
    fixed = [*records, *generated.questions(20), *(generated.tangled(generator) for _ in range(50))]
    fixed += [record | {"query": None, "question": f"Which {record['query']}?"} for record in generated.questions(5)]
    columns = {name: values.numpy() for name, values in plain.tensors(fixed).items()}
    return {
        name: hashlib.sha256(repr((v.dtype.name, v.tolist())).encode()).hexdigest()[:16] for name, v in columns.items()
    }


def test_every_released_column_keeps_its_meaning(records):
    assert checksums(records) == json.loads((KEPT / "columns.json").read_bytes())


def test_a_kept_store_has_the_graphs_that_its_records_build():
    with qagn.GraphStore(FIRST / "graphs.h5") as store:
        assert len(store) == 6
        for graph in store:
            built = qagn.build_graph(graph.record)
            np.testing.assert_array_equal([graph.start, graph.entity], [built.start, built.entity])
            np.testing.assert_array_equal(graph.edges(), built.edges())


def test_a_kept_store_gains_the_newer_columns_and_keeps_its_vectors():
    class NeverCalled:
        name = "static"

    (chunk,) = open_chunks([FIRST / "vectors.h5"])
    (batch,) = with_graphs(batch_of(chunk), encoder=NeverCalled())
    assert set(COLUMNS) <= set(batch.columns.arrays) and not set(COLUMNS) <= chunk.store.names
    np.testing.assert_array_equal(batch.columns["node_vectors"], np.concatenate([g.vectors for g in chunk.store]))


@pytest.mark.parametrize("kept", sorted(KEPT.glob("*/probabilities.json")), ids=lambda path: path.parent.name)
def test_kept_models_give_their_kept_probabilities(kept, records):
    for model, expected in json.loads(kept.read_bytes()).items():
        rows = qagn.Predictor.load(kept.parent / model, "cpu").predict(records)
        assert [row.probability for row in rows] == pytest.approx(expected, abs=1e-4)


def test_the_released_default_answers_as_it_did_and_can_be_trained_on(records, cli, write, tmp_path):
    folder = shutil.copytree(FIRST / "bundled/default", tmp_path / "released")
    shutil.copy(DEFAULT_WORDS, folder)
    rows = qagn.Predictor.load(folder, "cpu").predict(records)
    assert [row.probability for row in rows] == pytest.approx(RELEASED_DEFAULT, abs=1e-4)

    source = write("in.jsonl", generated.questions(8))
    cli("train", source, "--valid", source, "--init", FIRST / "graph-model", "--set", "epochs=1", "-o", "new")
    rows = qagn.Predictor.load(tmp_path / "new", "cpu").predict([*records, *generated.questions(9)])
    assert [row.seen_in_training for row in rows] == [True] * 14 + [False]
