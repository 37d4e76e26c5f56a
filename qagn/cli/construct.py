"""Construct training questions from a corpus and facts, as WikiHop was.

Example:
  qagn construct --corpus corpus.jsonl --facts facts.csv -o questions.jsonl
"""

import argparse
from collections.abc import Iterator
from typing import Any

from qagn.cli.options import add_seed, positive
from qagn.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--corpus", required=True, help="a file or folder of documents, or an index")
    add("--facts", required=True, help="CSV or TSV, with the columns subject, relation and object")
    add("-o", "--output", metavar="FILE", help="default: stdout")
    per_answer = "the most questions with one relation and answer; default: 100, or no limit with --completion"
    add("--per-answer", type=positive, metavar="N", help=per_answer)
    add("--per-relation", type=positive, default=10_000, metavar="N", help="the most with one relation; default: 10000")
    add("--completion", action="store_true", help="ask every fact as qagn-predict --corpus would, not as WikiHop does")
    add_seed(parser)


def run(options: argparse.Namespace) -> int:
    from qagn.cli.terminal import Terminal
    from qagn.corpus.construct import Construction, completion_questions, construct
    from qagn.corpus.facts import read_facts
    from qagn.corpus.index import Corpus
    from qagn.records.atomic import check_output
    from qagn.records.formats import Format, output_format
    from qagn.records.writer import write_records

    if options.output:
        output_format(options.output, Format.JSON_LINES)
        check_output(options.output, [options.corpus, options.facts])
    facts, corpus = read_facts(options.facts), Corpus(options.corpus)
    # A model that completes facts should learn how common each answer really is.
    per_answer = options.per_answer or (len(facts) if options.completion else Construction.per_answer)
    settings = Construction(per_answer=per_answer, per_relation=options.per_relation, seed=options.seed)

    def questions() -> Iterator[dict[str, Any]]:
        done, make = 0, completion_questions if options.completion else construct
        for done, question in enumerate(make(corpus, facts, settings), 1):
            terminal.advance(done)
            yield question
        if not done:
            raise InputError(
                f"{options.facts}: no fact gives a question; its subject must be a title in the corpus, and its object "
                "and another of the relation's must be mentioned within two links of that document"
            )

    with Terminal("questions") as terminal:
        count = write_records(questions(), options.output)
    terminal.note(f"{count:,} questions from {len(facts):,} facts")
    return 0
