"""Build the records' graphs into an HDF5 store.

The store appears only when it is complete. If the build is stopped, the same command goes on from where it was.
"""

import argparse

from qagn.cli.options import add_inputs, add_threads


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument("-o", "--output", required=True, metavar="STORE", help="such as graphs.h5")
    parser.add_argument("--encoder", metavar="NAME", help="also store a vector for each node: static")
    add_threads(parser)


def run(options: argparse.Namespace) -> int:
    from qagn.cli.terminal import Terminal, by_code
    from qagn.graph.building import build_store
    from qagn.graph.workers import usable_cpus

    encoder = None
    if options.encoder:
        from qagn.encoders.nodes import load_encoder

        encoder = load_encoder(options.encoder)
    with Terminal("records") as terminal:
        threads = options.threads or usable_cpus()
        built = build_store(options.inputs, options.output, encoder=encoder, threads=threads, progress=terminal)
    terminal.note(f"{built.stored:,} records stored, {built.read - built.stored:,} refused{by_code(built.refused)}")
    return int(built.stored < built.read)
