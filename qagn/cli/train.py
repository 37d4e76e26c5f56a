"""Train a model.

If training is stopped, the same command goes on from its last checkpoint.

Example:
  qagn train train.jsonl --valid valid.jsonl --init default -o my-model
"""

import argparse
from pathlib import Path

from qagn.cli.options import add_device, add_inputs, add_seed
from qagn.errors import ConfigError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser, "TRAIN")
    add = parser.add_argument
    add("--valid", required=True, action="append", help="held-out questions, for early stopping and calibration")
    add("-o", "--output", required=True, type=Path, metavar="MODEL_DIR")
    add("--preset", default="default", metavar="NAME", help="the sizes and training settings; default: default")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change one of the preset's; repeatable")
    add("--facts", help="the facts that the questions were constructed from, to count as answer statistics")
    add("--init", metavar="MODEL", help="start from this bundled model or training folder, and keep its sizes")
    add_device(parser)
    add_seed(parser)


def run(options: argparse.Namespace) -> int:
    from qagn.cli.terminal import Terminal, by_code
    from qagn.corpus.facts import read_facts
    from qagn.models.devices import resolve_device
    from qagn.models.saving import locate
    from qagn.training.presets import configure
    from qagn.training.questions import FILTERED
    from qagn.training.run import train

    init = None if options.init is None else locate(options.init)
    if init is not None and not init.is_dir():
        raise ConfigError(f"--init {options.init}: an export can't be trained; name its training folder")
    architecture, settings = configure(options.preset, [f"seed={options.seed}", *options.set], init)
    with Terminal("steps") as terminal:
        device = resolve_device(options.device)
        trained = train(
            options.inputs,
            options.valid,
            options.output,
            architecture,
            settings,
            init=init,
            facts=read_facts(options.facts) if options.facts else (),
            device=device,
            progress=terminal,
        )
    refused = f"{trained.refused.total():,} refused{by_code(trained.refused)}"
    terminal.note(f"trained on {trained.questions:,} questions, {refused}; the model is in {options.output}")
    return int(bool(trained.refused.keys() - {FILTERED}))
