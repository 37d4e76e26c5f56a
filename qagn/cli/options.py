"""Options that several commands take."""

import argparse


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, not {text!r}")
    return min(int(text), 2**31)


def probability(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"expected a number from 0 to 1, not {text!r}")
    return float(text)


def add_guessing(parser: argparse.ArgumentParser) -> None:
    rule = "answer where only names and statistics speak for it; default: only if the record brings candidates"
    parser.add_argument("--guess", action=argparse.BooleanOptionalAction, help=rule)
    parser.add_argument(
        "--min-probability", type=probability, default=0.0, metavar="P", help="give no answer below this"
    )


def add_inputs(parser: argparse.ArgumentParser, metavar: str = "INPUT") -> None:
    kinds = "JSON Lines, a JSON array, CSV or TSV (also gzipped), Parquet, NarrativeQA's qaps.csv, a store, or -"
    parser.add_argument("inputs", nargs="+", metavar=metavar, help=kinds)


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="auto", metavar="auto|cpu|cuda[:N]", help="default: a GPU that works")


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=positive, metavar="N", help="default: the CPUs that this process may use")


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")


def add_plugin(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--plugin", metavar="FILE.py", help="run this file, which defines a system of your own")


def add_model(parser: argparse.ArgumentParser, role: str) -> None:
    kinds = "default, accurate, accurate-base, reader, a training folder or an exported .pt"
    parser.add_argument("--model", metavar="NAME|PATH", help=f"{role}: {kinds}")
    add_plugin(parser)


def add_corpus(parser: argparse.ArgumentParser, *, facts: bool = True) -> None:
    add = parser.add_argument
    add("--corpus", help="search here: a folder of documents, a JSON Lines, JSON or Parquet file, or an index")
    if facts:
        add("--facts", help="take the candidates from these: CSV or TSV, with the columns subject, relation and object")


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, on a trusted network")


def add_precision(parser: argparse.ArgumentParser) -> None:
    rule = "auto is 16-bit integers or bfloat16 for a wide model, where they are faster; float32 pins the arithmetic"
    parser.add_argument("--precision", choices=["auto", "float32", "bfloat16"], default="auto", help=rule)
