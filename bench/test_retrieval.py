"""Retrieval on one core, beside bm25s, SQLite's FTS5 and dense vectors; and indexing at ten times the size."""

import functools
import gzip
import itertools
import json
import string
from statistics import fmean

import numpy as np
import pytest
import torch

import qagn
from bench.programs import LONG, QAGN, SHARED, long
from bench.retrieval_peers import Bm25s, Dense, Fts5
from qagn.corpus.index import Corpus
from qagn.evaluation.recall import ranks_of
from qagn.layers.cores import using_cores
from qagn.records.labels import labels_of
from qagn.records.record import parse_record

DENSE = "all-MiniLM-L6-v2"
PEERS = {"bm25s": Bm25s, "SQLite FTS5": Fts5, DENSE: Dense}
pytestmark = pytest.mark.skipif(not (SHARED / "data").exists(), reason="the real data, ../shared/data, is absent")


def read(name, most=None):
    with gzip.open(SHARED / f"data/{name}.jsonl.gz") as file:
        return list(map(json.loads, itertools.islice(file, most)))


@pytest.fixture(autouse=True)
def one_core(monkeypatch):
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    with using_cores(1):
        yield


def build(system, documents):
    if system == "qagn":
        return Corpus(documents)
    if system == DENSE:
        pytest.importorskip("transformers")
    return PEERS[system]([f"{document['title']}\n{document['text']}" for document in documents])


def dense_index(documents, cache, name):
    """Its vectors take ten minutes to make, so pytest's cache keeps them."""
    path = cache.mkdir("minilm") / f"{name}.npy"
    if not path.exists():
        if not LONG:
            pytest.skip("set LONG_BENCHMARKS=1 once, to encode this corpus")
        np.save(path, build(DENSE, documents).vectors.numpy())
    dense = build(DENSE, documents[:1])
    dense.vectors = torch.from_numpy(np.load(path))
    return dense


@pytest.mark.parametrize("system", ["qagn", *PEERS])
def test_indexing_on_one_core(measure, system):
    documents = read("multihop/corpora/hotpotqa", 64 if system == DENSE else None)
    work = functools.partial(build, system, documents)
    rounds = 1 if system == DENSE else 2
    measure("Indexing passages, one core", system, work, items=len(documents), rounds=rounds)


@pytest.mark.parametrize("system", ["qagn", *PEERS])
@pytest.mark.parametrize("name", ["hotpotqa", "2wikimultihopqa", "musique"])
def test_retrieving_on_one_core(measure, cache, name, system):
    documents = read(f"multihop/corpora/{name}")
    records = [parse_record(fields, None, 0) for fields in read(f"multihop/{name}")]
    questions = [record.query for record in records]
    if system == "qagn":
        retriever = qagn.Retriever(documents, device="cpu", threads=1)

        def search():
            return [[(p.title, p.text) for p in row.passages] for row in retriever.retrieve(questions)]
    else:
        peer = dense_index(documents, cache, name) if system == DENSE else build(system, documents)

        def search():
            return [[(documents[n]["title"], documents[n]["text"]) for n in row] for row in peer.search(questions, 5)]

    found, quick = [], system in ("qagn", "bm25s")
    group, work = f"Retrieving for {name}'s questions, one core", lambda: found.append(search())
    measure(group, system, work, items=len(questions), rounds=2 if quick else 1, warm=False)
    ranks = (ranks_of(labels_of(r), [("", *p) for p in top]) for r, top in zip(records, found[0], strict=True))
    measure.benchmark.extra_info["recall"] = fmean(fmean(rank <= 5 for rank in needed) for needed in ranks)


@pytest.mark.parametrize("count", [20_000, 200_000, pytest.param(2_000_000, marks=long)])
def test_indexing_at_scale(measure, tmp_path, count):
    """Each copy of 200,000 passages has its capitals shifted along the alphabet, so that all its names are new."""
    lines = "".join(json.dumps(document) + "\n" for document in read("wikipedia/corpus", min(count, 200_000))).encode()
    capitals = string.ascii_uppercase.encode()
    with (source := tmp_path / "corpus.jsonl").open("wb") as file:
        for copy in range(max(count // 200_000, 1)):
            file.write(lines.translate(bytes.maketrans(capitals, capitals[copy:] + capitals[:copy])))
    try:
        arguments = [QAGN, "index", source, "-o", tmp_path / "corpus.index"]
        measure.command("Indexing a corpus", f"qagn index, {count:,} passages", arguments, items=count, rounds=1)
    finally:
        for file in tmp_path.iterdir():  # gigabytes, which pytest would keep
            file.unlink()
