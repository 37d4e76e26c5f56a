import json
import random

import pytest

import qagn
from bench import peers
from qagn.graph.builder import PLAIN_COLUMNS, build_batches
from qagn.graph.edges import edge_columns
from qagn.graph.store_job import build_store
from qagn.graph.workers import usable_cpus
from qagn.records.record import parse_record
from tests import generated

STORED = 1000


def build_with_edges(records):
    """With coreference and links, which the peers lack, and without the features and windows that only models read."""
    for start in range(0, len(records), 32):
        parsed = [parse_record(record, None, 0) for record in records[start : start + 32]]
        for batch in build_batches(parsed, PLAIN_COLUMNS):
            edge_columns(batch.columns)


@pytest.mark.parametrize("system", ["qagn", "NumPy and SciPy", "DGL"])
@pytest.mark.parametrize("count", [10, 372])
def test_text_to_csr(measure, sample, system, count):
    if system == "DGL":
        pytest.importorskip("dgl")
    records = (sample * 2)[:count]
    peer = peers.dgl_graph if system == "DGL" else peers.scipy_graph

    def work():
        if system == "qagn":
            return build_with_edges(records)
        for record in records:
            peer(record)

    measure(f"Text to CSR, one thread, {count} records", system, work, items=count)


@pytest.mark.parametrize("system", ["qagn graph", "qagn graph and answer"])
@pytest.mark.parametrize("mentions", [100, 1000, 10_000, 100_000])
def test_growth(measure, predictor, system, mentions):
    record = generated.with_mentions(mentions)
    work = (lambda: qagn.build_graph(record)) if system == "qagn graph" else (lambda: list(predictor.predict([record])))
    measure(f"One record of {mentions:,} mentions", system, work, items=mentions, rounds=2, mentions=mentions)


def save(system, source, path):
    if system == "qagn":
        return build_store([source], path, threads=usable_cpus())
    dgl = pytest.importorskip("dgl")
    with source.open("rb") as lines:
        dgl.save_graphs(str(path), [peers.dgl_graph(json.loads(line)) for line in lines])


@pytest.mark.parametrize("system", ["qagn", "DGL"])
def test_build_to_disk(measure, input_of, tmp_path, system):
    source, path = input_of(STORED), tmp_path / "graphs"
    save(system, source, path)
    work = lambda: save(system, source, path)  # noqa: E731
    measure("JSON to graphs on disk", system, work, items=STORED, rounds=1, warm=False, bytes=path.stat().st_size)


@pytest.mark.parametrize("system", ["qagn, as training reads", "qagn, store[i] with edges", "DGL"])
def test_shuffled_reads(measure, input_of, tmp_path, system):
    """One epoch, in batches of 32."""
    import numpy as np

    from qagn.systems.system import Runtime
    from qagn.training.examples import Examples
    from qagn.training.presets import configure

    source, path = input_of(STORED), tmp_path / "graphs"
    order = random.Random(0).sample(range(STORED), STORED)
    if system == "qagn, as training reads":
        model, settings = configure("default", [])
        model.begin(settings, Runtime())
        questions = Examples.build(model, [source], path, print)
    else:
        save(system.partition(",")[0], source, path)

    def work():
        if system == "DGL":
            import dgl

            for start in range(0, STORED, 32):
                dgl.batch(dgl.load_graphs(str(path), order[start : start + 32])[0])
        elif system == "qagn, as training reads":
            for _ in questions.shuffled(1, 32, np.random.default_rng(0)):
                pass
        else:
            with qagn.GraphStore(path) as store:
                for index in order:
                    store[index].edges()

    measure("Shuffled reads", system, work, items=STORED, rounds=1)
