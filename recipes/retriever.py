"""Trains the bundled retriever, and prints the figures of docs/retrieving.md.

usage: python -m recipes.retriever DATA thesaurus
       python -m recipes.retriever DATA train MODEL_DIR WORK_DIR
       python -m recipes.retriever DATA measure [MODEL]
"""

import json
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import safetensors.numpy
import torch

from qagn import Retriever
from qagn.cli.scores import points
from qagn.cli.terminal import Terminal
from qagn.corpus.documents import read_passages
from qagn.corpus.index import Corpus
from qagn.evaluation.metrics import evaluate
from qagn.records.inputs import read_objects
from qagn.records.record import Record
from qagn.records.writer import write_records
from qagn.systems.retriever.system import RetrieverSystem
from qagn.systems.retriever.thesaurus import THESAURUS, make_thesaurus
from qagn.systems.saving import CONFIG, WEIGHTS
from qagn.systems.system import Runtime
from qagn.training.presets import configure
from qagn.training.run import train
from recipes.default import records_in
from recipes.pools import Pool, training_pools, tuning_pools

SETTINGS = ["epochs=3", "patience=0", "weight_decay=0.1"]


class InPools(RetrieverSystem):
    """Asks each question of the corpus that its record's `pool` numbers."""

    corpora: list[Corpus]

    def begin(self, settings: Any, runtime: Runtime) -> None:
        super().begin(settings, runtime)
        self.corpus = self.corpora[0]

    def training_corpora(self, records: Sequence[Record]) -> Iterator[list[Corpus]]:
        yield [self.corpora[record.fields["pool"]] for record in records]


def write_thesaurus(data: Path) -> None:
    squad = [record for name in ("train", "dev") for record in records_in(data / f"squad/{name}.jsonl.gz")]
    passages = [passage.text for passage in read_passages(data / "wikipedia/corpus.jsonl.gz", print)][::5]
    passages += dict.fromkeys(record.supports[0] for record in squad)
    questions = [record.query for record in squad[::4]]
    for name in ("hotpotqa", "hotpotqa-sentences", "2wikimultihopqa", "musique"):
        questions += (record.query for record in records_in(data / f"multihop/train/{name}.jsonl.gz"))
    questions += (record.relation.replace("_", " ") for record in records_in(data / "relations/train.jsonl.gz"))
    THESAURUS.write_bytes(safetensors.numpy.save(make_thesaurus(passages, questions)))


def train_model(data: Path, model: Path, work: Path) -> None:
    for folder in (model, work):
        folder.mkdir(parents=True, exist_ok=True)
    default, settings = configure("retriever", SETTINGS)
    system, generator = InPools(default.config), random.Random(0)
    system.corpora = []

    def write(pools: Iterator[Pool], path: Path) -> list[Path]:
        records = []
        for corpus, questions in pools:
            records += (
                {"question": q, "supporting_documents": ids, "pool": len(system.corpora)} for q, ids in questions
            )
            system.corpora.append(corpus)
        write_records(generator.sample(records, len(records)), path)
        return [path]

    files = write(training_pools(data), work / "train.jsonl"), write(tuning_pools(data), work / "valid.jsonl")
    with Terminal("steps") as progress:
        train(*files, work / "model", system, settings, overwrite=True, device=torch.device("cpu"), progress=progress)
    for name in (CONFIG, WEIGHTS):
        shutil.copyfile(work / "model" / name, model / name)


def measure(data: Path, model: str = "retriever") -> None:
    def documents(path: Path) -> list[dict[str, str]]:
        return [document for document, _ in read_objects(path)]

    def show(label: str, name: str, corpus: Any) -> None:
        gold = data / f"multihop/{name}.jsonl.gz"
        rows = Retriever(corpus, model=model).retrieve([record.fields for record in records_in(gold)])
        with tempfile.NamedTemporaryFile("w") as file:
            file.writelines(json.dumps(row.to_dict()) + "\n" for row in rows)
            file.flush()
            at = {scores["k"]: scores for scores in evaluate(file.name, gold)["recall"]}
        cells = [points(at[2], "", "recall"), points(at[5], "", "recall"), points(at[5], "", "all")]
        print(f"| {label} | {at[5]['count']:,} |{' |'.join(cells)} |", flush=True)

    corpora = data / "multihop/corpora"
    for label, name in {"HotpotQA": "hotpotqa", "2WikiMultihopQA": "2wikimultihopqa", "MuSiQue": "musique"}.items():
        show(label, name, corpora / f"{name}.jsonl.gz")
    hotpot = documents(corpora / "hotpotqa.jsonl.gz")
    show("HotpotQA, with the titles removed", "hotpotqa", [{"text": document["text"]} for document in hotpot])
    titles = {document["title"] for document in hotpot}
    more = [document for document in documents(data / "wikipedia/corpus.jsonl.gz") if document["title"] not in titles]
    show(f"HotpotQA, with {len(more):,} more passages", "hotpotqa", hotpot + more)


if __name__ == "__main__":
    if sys.argv[2] == "thesaurus":
        write_thesaurus(Path(sys.argv[1]))
    elif sys.argv[2] == "train":
        train_model(Path(sys.argv[1]), *map(Path, sys.argv[3:]))
    else:
        measure(Path(sys.argv[1]), *sys.argv[3:])
