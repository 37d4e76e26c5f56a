"""Retrieval on one core, beside bm25s, SQLite's FTS5 and dense vectors; and indexing at ten times the size."""

import functools
import gzip
import itertools
import json
import os
import string
from statistics import fmean

import numpy as np
import pytest
import torch

import qagn
from bench.programs import QAGN, SHARED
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
    """Its vectors take minutes to make, so pytest's cache keeps them. Only HotpotQA's are made unasked."""
    path = cache.mkdir("minilm") / f"{name}.npy"
    if not path.exists():
        if name != "hotpotqa" and not os.environ.get("ALL_DENSE"):
            pytest.skip("set ALL_DENSE=1 to encode this corpus too")
        np.save(path, build(DENSE, documents).vectors.numpy())
    dense = build(DENSE, documents[:1])
    dense.vectors = torch.from_numpy(np.load(path))
    return dense


@pytest.mark.parametrize("system", ["qagn", *PEERS])
def test_indexing_on_one_core(measure, system):
    documents = read("multihop/corpora/hotpotqa", 500 if system == DENSE else None)
    work = functools.partial(build, system, documents)
    measure("Indexing passages, one core", system, work, items=len(documents), rounds=1 if system == DENSE else 3)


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

    ranks = (ranks_of(labels_of(r), [("", *p) for p in found]) for r, found in zip(records, search(), strict=True))
    recall = fmean(fmean(rank <= 5 for rank in needed) for needed in ranks)
    measure(
        f"Retrieving for {name}'s questions, one core", system, search, items=len(questions), rounds=2, recall=recall
    )


@pytest.mark.parametrize("copies", [1, 10])
def test_indexing_at_scale(measure, tmp_path, copies):
    """Each copy of 200,000 passages has its capitals shifted along the alphabet, so that all its names are new."""
    lines = "".join(json.dumps(document) + "\n" for document in read("wikipedia/corpus", 200_000)).encode()
    capitals = string.ascii_uppercase.encode()
    with (source := tmp_path / "corpus.jsonl").open("wb") as file:
        for copy in range(copies):
            file.write(lines.translate(bytes.maketrans(capitals, capitals[copy:] + capitals[:copy])))
    try:
        arguments, count = [QAGN, "index", source, "-o", tmp_path / "corpus.index"], 200_000 * copies
        measure.command("Indexing a corpus", f"qagn index, {count:,} passages", arguments, items=count, rounds=1)
    finally:
        for file in tmp_path.iterdir():  # gigabytes, which pytest would keep
            file.unlink()
