import json
import multiprocessing
import os
import random

import h5py
import numpy as np
import pytest
import torch

import qagn
from qagn.errors import StoreError
from qagn.graph import store_job
from qagn.graph.store_job import build_store
from tests import generated, plain

COLUMNS = ("document", "entity", "exact", "chain", "position", "start", "end", "normalisers")


@pytest.fixture
def records():
    generator = random.Random(1)
    return [generated.tangled(generator) for _ in range(30)] + generated.questions(10)


@pytest.fixture
def store(records, write, tmp_path):
    build_store([write("in.jsonl", records)], tmp_path / "graphs.h5")
    return tmp_path / "graphs.h5"


def assert_holds(path, records):
    with qagn.GraphStore(path) as store:
        assert len(store) == len(records)
        for index, (record, graph) in enumerate(zip(records, store, strict=True)):
            built, stored = qagn.build_graph(record), store.read(index, index + 1)
            assert graph.record == record and graph.subject == built.subject
            for column in COLUMNS:
                np.testing.assert_array_equal(getattr(graph, column), getattr(built, column))
            for relation in plain.RELATIONS:
                assert (graph.adjacency(relation) != built.adjacency(relation)).nnz == 0
                expected = built.adjacency(relation)
                assert stored[f"row_{relation}"].tolist() == expected.indptr.tolist()
                assert stored[f"{relation}_indices"].tolist() == expected.indices.tolist()


def test_a_store_gives_back_the_graphs(store, records):
    assert_holds(store, records)
    assert qagn.GraphStore(store)[-1].record == records[-1]
    with pytest.raises(IndexError):
        qagn.GraphStore(store)[len(records)]


def test_merged_shards_give_back_the_graphs(records, write, tmp_path, monkeypatch):
    monkeypatch.setattr(store_job, "SHARD_SECONDS", 0)
    parts = [write(f"{start}.jsonl", records[start : start + 15]) for start in range(0, 40, 15)]
    assert build_store(parts, tmp_path / "graphs.h5", threads=2).shards == 3
    assert_holds(tmp_path / "graphs.h5", records)
    assert not (tmp_path / "graphs.h5.partial").exists()


def test_h5py_alone_reads_a_record_and_its_edges(store, records):
    with h5py.File(store) as file:
        assert file.attrs["format_version"] == 1

        def rows(column, r):
            first, end = file[column.split("_")[0] + "_offsets"][r : r + 2]
            return file[column][first:end]

        assert json.loads(rows("json_bytes", 35).tobytes()) == records[35]
        expected = qagn.build_graph(records[35]).adjacency("complement")
        assert rows("row_complement", 35).tolist() == expected.indptr.tolist()
        assert rows("complement_indices", 35).tolist() == expected.indices.tolist()


def test_a_large_graph_stores_no_edges_and_gives_them_on_request(write, tmp_path):
    build_store([write("in.jsonl", [generated.with_mentions(4100)])], tmp_path / "graphs.h5")
    with h5py.File(tmp_path / "graphs.h5") as file:
        assert len(file["complement_indices"]) == 0
    graph = qagn.GraphStore(tmp_path / "graphs.h5")[0]
    np.testing.assert_allclose(np.diff(graph.adjacency("complement").indptr), 1 / graph.normalisers[:, 3], rtol=1e-5)


def test_a_store_opens_beside_the_programs_own_h5py_file(store, records):
    with h5py.File(store), qagn.GraphStore(store) as opened:
        assert opened[0].record == records[0]
    with qagn.GraphStore(store) as opened, h5py.File(store) as file:
        assert len(file["record_home"]) == len(opened)


def test_workers_never_read_a_store_that_was_rebuilt_while_open(store, records, write):
    opened = qagn.GraphStore(store)
    build_store([write("new.jsonl", records[::-1])], store)
    assert opened[0].record == records[0]
    with pytest.raises(StoreError, match="rebuilt since it was opened"):
        list(torch.utils.data.DataLoader(opened, batch_size=None, num_workers=1, collate_fn=len))


def test_a_newer_format_is_refused_by_name(store, predict):
    with h5py.File(store, "r+") as file:
        file.attrs["format_version"] = 99
    assert "graphs.h5: the store has format version 99" in predict(store, status=2).err


def test_a_damaged_store_is_reported(store, predict, write):
    content = store.read_bytes()
    assert "cut off or damaged" in predict(write("cut.h5", content[: len(content) // 2]), status=2).err
    with h5py.File(store) as file:
        at = file["node_entity"].id.get_chunk_info(0).byte_offset + 10
    with pytest.raises(StoreError, match="damaged"):
        qagn.GraphStore(write("flipped.h5", content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]))[0]


def test_loader_workers_and_other_processes_read_a_read_only_store(store, tmp_path):
    os.chmod(store, 0o444), os.chmod(tmp_path, 0o555)
    try:
        opened = qagn.GraphStore(store)
        sizes = list(map(len, opened))
        assert list(torch.utils.data.DataLoader(opened, batch_size=None, num_workers=2, collate_fn=len)) == sizes
        with multiprocessing.get_context("spawn").Pool(2) as pool:
            assert list(map(len, pool.map(opened.__getitem__, range(len(opened))))) == sizes
    finally:
        os.chmod(tmp_path, 0o755)


def test_build_stores_node_vectors_and_reports_refusals(cli, write, tmp_path):
    record = {"query": "r", "candidates": ["paris", "jazz", "london"], "supports": ["Paris, jazz, London, PARIS"]}
    result = cli("build", write("in.jsonl", [record, {"query": 1}]), "--encoder", "static", "-o", "g.h5", status=1)
    assert "in.jsonl:2:" in result.err and "1 records stored, 1 refused (1 wrong_type)" in result.err
    paris, jazz, london, again = qagn.GraphStore(tmp_path / "g.h5")[0].vectors.astype(float)
    assert (paris == again).all() and paris @ london > paris @ jazz


def test_a_store_is_written_as_a_dgl_file(store, records, tmp_path):
    dgl = pytest.importorskip("dgl")
    qagn.GraphStore(store).save_dgl(tmp_path / "graphs.bin")
    graphs, _ = dgl.load_graphs(str(tmp_path / "graphs.bin"))
    expected = [plain.adjacency(qagn.build_graph(record)).sum((1, 2)).tolist() for record in records]
    assert [graph.edata["type"].bincount(minlength=4).tolist() for graph in graphs] == expected
