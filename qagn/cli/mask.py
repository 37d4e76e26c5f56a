"""Mask questions as WikiHop does: each candidate becomes a random placeholder, wherever it is mentioned.

A model can answer a masked question only by reading its supports.

Example:
  qagn mask questions.jsonl -o masked.jsonl
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from typing import Any

from qagn.cli.options import add_inputs, add_seed
from qagn.errors import RecordError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="default: stdout")
    add_seed(parser)


def run(options: argparse.Namespace) -> int:
    from qagn.cli.terminal import Terminal, by_code
    from qagn.graph.source import open_entries
    from qagn.records.atomic import check_output
    from qagn.records.files import require_readable
    from qagn.records.formats import Format, output_format
    from qagn.records.masking import mask
    from qagn.records.record import Record
    from qagn.records.writer import write_records

    require_readable(options.inputs)
    if options.output:
        output_format(options.output, Format.JSON_LINES)
        check_output(options.output, options.inputs)
    generator, terminal = random.Random(options.seed), Terminal("records")
    refused: Counter[str] = Counter()

    def masked() -> Iterator[dict[str, Any]]:
        for done, entry in enumerate(open_entries(options.inputs)):
            terminal.advance(done)
            if isinstance(record := entry.parse(), Record):
                try:
                    yield mask(record, generator)
                    continue
                except RecordError as error:
                    record = record.refuse(error)
            terminal.refused(record)
            refused[record.code] += 1

    with terminal:
        count = write_records(masked(), options.output)
    terminal.note(f"{count:,} records masked, {refused.total():,} refused{by_code(refused)}")
    return int(bool(refused))
