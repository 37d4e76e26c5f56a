"""Reproduce the Pos-QAGN paper's Tables 1 to 5 and Figures 3 and 4.

Finished runs are kept in the output folder, so the same command goes on from wherever it was stopped.

Example:
  qagn experiments --train train.jsonl --valid valid.jsonl --test test.jsonl -o results
"""

import argparse
from pathlib import Path

from qagn.cli.options import add_device, positive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    for split in ("train", "valid", "test"):
        add(f"--{split}", required=True, metavar="FILE")
    add("-o", "--output", required=True, type=Path, metavar="FOLDER")
    add(
        "--encoder",
        default="static",
        metavar="NAME",
        help="static (the default), ELMo's folder, or a Hugging Face model",
    )
    add("--seeds", type=positive, default=3, metavar="N", help="runs of each system; default: 3")
    add("--system", action="append", metavar="PRESET", help="run only this one; repeatable; default: the paper's ten")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change the graph models' presets; repeatable")
    add_device(parser)


def run(options: argparse.Namespace) -> int:
    from qagn.cli.terminal import Terminal
    from qagn.experiments.paper import reproduce
    from qagn.experiments.runs import ABLATIONS, BASELINES, MAIN, Experiments
    from qagn.layers.devices import resolve_device
    from qagn.training.presets import configure

    systems = options.system or [*BASELINES, *MAIN, *ABLATIONS]
    for system in systems:
        configure(
            system, [] if system in BASELINES else options.set
        )  # a misspelling should stop the work before it starts
    with Terminal("steps") as terminal:
        experiments = Experiments(
            folder=options.output,
            encoder=options.encoder,
            settings=options.set,
            device=resolve_device(options.device),
            progress=terminal,
        )
        splits = {"train": options.train, "valid": options.valid, "test": options.test}
        page = reproduce(experiments, splits, systems, options.seeds)
    terminal.note(f"the results are in {page}")
    return 0
