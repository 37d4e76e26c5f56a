"""What each released format version stored still opens, and still answers as it did."""

import json

import numpy as np
import pytest

import qagn
from qagn.graph.store import FORMAT_VERSION as STORE_VERSION
from qagn.systems.saving import FORMAT_VERSION as MODEL_VERSION
from tests.conftest import ROOT

FOLDERS = [ROOT / f"tests/formats/{version}" for version in range(1, max(STORE_VERSION, MODEL_VERSION) + 1)]


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_kept_store_has_the_graphs_that_its_records_build(folder):
    with qagn.GraphStore(folder / "graphs.h5") as store:
        assert len(store) == 6
        for graph in store:
            built = qagn.build_graph(graph.record)
            np.testing.assert_array_equal([graph.start, graph.entity], [built.start, built.entity])
            np.testing.assert_array_equal(graph.edges(), built.edges())


@pytest.mark.parametrize("folder", FOLDERS)
def test_kept_models_give_their_kept_probabilities(folder):
    with qagn.GraphStore(folder / "graphs.h5") as store:
        records = [graph.record for graph in store]
    for model, expected in json.loads((folder / "probabilities.json").read_bytes()).items():
        rows = qagn.Predictor.load(folder / model, "cpu").predict(records)
        assert [row.probability for row in rows] == pytest.approx(expected, abs=1e-4)
