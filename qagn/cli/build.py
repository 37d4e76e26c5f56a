"""Build the records' graphs into an HDF5 store.

The store appears only when it is complete. If the build is stopped, the same command goes on from where it was.

Example:
  qagn build questions.jsonl -o graphs.h5
"""

import argparse
import functools

from qagn.cli.options import add_device, add_inputs, add_precision, add_scheduler, add_threads


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser)
    parser.add_argument("-o", "--output", required=True, metavar="STORE", help="such as graphs.h5")
    parser.add_argument(
        "--encoder",
        metavar="NAME",
        help="also store a vector for each node: static, ELMo's folder, or a Hugging Face model",
    )
    add_device(parser)
    add_precision(parser)
    add_threads(parser)
    add_scheduler(parser)


def run(options: argparse.Namespace) -> int:
    from qagn.cli.terminal import Terminal, by_code
    from qagn.graph.builder import Encoder
    from qagn.graph.store_job import build_store
    from qagn.graph.workers import usable_cpus
    from qagn.records.formats import Format, output_format

    output_format(options.output, Format.HDF5)
    encoder: Encoder | None = None
    threads = options.threads or usable_cpus()
    if options.encoder:
        import torch

        from qagn.encoders.catalogue import ready_encoder
        from qagn.layers.devices import resolve_device

        # One chunk at a time, on all the cores, so that no two threads encode the same support.
        torch.set_num_threads(threads)
        device = resolve_device("cpu" if options.scheduler else options.device)
        encoder, threads = ready_encoder(options.encoder, device, options.precision), 1
    with Terminal("records") as terminal:
        cluster = None
        if options.scheduler:
            from qagn.prediction.cluster import Cluster
            from qagn.prediction.remote import set_up_building

            set_up = functools.partial(
                set_up_building, encoder.name if encoder else None, options.device, options.precision
            )
            cluster = Cluster(options.scheduler, set_up, terminal).run
        built = build_store(
            options.inputs, options.output, encoder=encoder, threads=threads, cluster=cluster, progress=terminal
        )
    terminal.note(f"{built.stored:,} records stored, {built.read - built.stored:,} refused{by_code(built.refused)}")
    return int(built.stored < built.read)
