"""Index documents once, as one file that --corpus opens at once and that can be copied to workers.

The index holds the documents' full text. It doesn't follow later changes to them.

Example:
  qagn index wiki -o wiki.index
"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help="a folder of documents, or a JSON Lines, JSON or Parquet file")
    parser.add_argument("-o", "--output", metavar="INDEX", required=True, help="appears when complete")


def run(options: argparse.Namespace) -> int:
    from qagn.cli.terminal import Terminal
    from qagn.corpus.index import save_index
    from qagn.records.atomic import check_output
    from qagn.records.formats import Format, output_format

    output_format(options.output, Format.INDEX)
    check_output(options.output, [options.corpus])
    with Terminal("passages") as terminal:
        count = save_index(options.corpus, options.output, terminal.note, terminal)
    terminal.note(f"{count:,} passages indexed")
    return 0
