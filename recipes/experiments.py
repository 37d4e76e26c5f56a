"""Makes the files that docs/experiments.md reports on, in the sizes of the Pos-QAGN paper's subset.

usage: python -m recipes.experiments DATA WORK_DIR
"""

import sys
from collections import Counter
from itertools import islice
from pathlib import Path

from qagn.corpus.construct import construct
from qagn.corpus.index import Corpus
from qagn.records.writer import write_records
from recipes.default import LIKE_WIKIHOP, questions_in, records_in, usable_facts

SIZES = {"train.jsonl": 7891, "valid.jsonl": 486}
SHORT = 1500  # the training questions with the least text, for BiDAF, whose time goes by the token


def main(data: Path, work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    like = list(records_in(data / "wikihop/train-no-supports.jsonl"))
    asked = Counter(record.query.split()[0] for record in like)
    facts = [fact for fact in usable_facts(data) if asked[fact.relation] >= 3]
    questions = construct(Corpus(data / "wikipedia/corpus.jsonl.gz"), facts, LIKE_WIKIHOP, like)
    for name, size in SIZES.items():
        write_records(islice(questions, size), work / name)
    by_length = sorted(questions_in(work / "train.jsonl"), key=lambda question: sum(map(len, question["supports"])))
    write_records(by_length[:SHORT], work / "short.jsonl")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
