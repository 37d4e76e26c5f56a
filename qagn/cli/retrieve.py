"""Find the passages that each question needs, in a corpus or among the record's own supports.

Writes one row for each record, in input order. Exits 0 if all got passages, 1 if some got error rows, and 2 if it
could not run or did not finish.

Example:
  qagn retrieve questions.jsonl --corpus wiki -o passages.jsonl
  qagn retrieve hotpotqa.jsonl --top-k 2
"""

import argparse

from qagn.cli import predict
from qagn.cli.options import add_corpus, add_device, add_inputs, add_threads, positive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    add = parser.add_argument
    add_corpus(parser, facts=False)
    add("--top-k", type=positive, default=5, metavar="N", help="how many passages a row lists; default: 5")
    add("--model", default="retriever", metavar="PATH", help="a training folder or an exported .pt; default: retriever")
    add_device(parser)
    add_threads(parser)
    predict.add_job_arguments(parser)
    answering = {"facts": None, "plugin": None, "format": None, "guess": None, "explain": False, "min_probability": 0.0}
    parser.set_defaults(precision="auto", **answering)


def run(options: argparse.Namespace) -> int:
    return predict.run(options, retrieving=True)
