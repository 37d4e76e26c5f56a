"""Train a model.

If training is stopped, the same command goes on from its last checkpoint.

Example:
  qagn train train.jsonl --valid valid.jsonl --init default -o my-model
"""

import argparse
import os
from pathlib import Path

from qagn.cli.options import add_device, add_inputs, add_plugin, add_seed, add_threads
from qagn.errors import ConfigError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser, "TRAIN")
    add = parser.add_argument
    add("--valid", required=True, action="append", help="held-out questions, for early stopping and calibration")
    add("-o", "--output", required=True, type=Path, metavar="MODEL_DIR")
    add("--preset", metavar="NAME", help="the system, its sizes and how it is trained; default: default, or --init's")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change one of the preset's; repeatable")
    add("--facts", help="the facts that the questions were constructed from, to count as answer statistics")
    add("--init", metavar="MODEL", help="start from this bundled model or training folder, and keep its sizes")
    add("--overwrite", action="store_true", help="replace the model that MODEL_DIR holds")
    add_plugin(parser)
    add_device(parser)
    add_threads(parser)
    add_seed(parser)


def run(options: argparse.Namespace) -> int:
    import torch

    from qagn.cli.terminal import Terminal, by_code
    from qagn.corpus.facts import read_facts
    from qagn.graph.workers import usable_cpus
    from qagn.layers.devices import resolve_device
    from qagn.layers.memory import keep_freed_memory
    from qagn.systems.catalogue import load_plugin
    from qagn.systems.saving import locate
    from qagn.training.presets import configure
    from qagn.training.run import FILTERED, train

    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # without it, cuDNN's LSTM may not repeat to the bit
    torch.set_num_threads(options.threads or usable_cpus())
    keep_freed_memory()
    if options.plugin:
        load_plugin(options.plugin)
    init = None if options.init is None else locate(options.init)
    if init is not None and not init.is_dir():
        raise ConfigError(f"--init {options.init}: an export can't be trained; name its training folder")
    system, settings = configure(options.preset, [f"seed={options.seed}", *options.set], init)
    with Terminal("steps") as terminal:
        device = resolve_device(options.device)
        trained = train(
            options.inputs,
            options.valid,
            options.output,
            system,
            settings,
            init=init,
            plugin=options.plugin,
            overwrite=options.overwrite,
            facts=read_facts(options.facts) if options.facts else (),
            device=device,
            progress=terminal,
        )
    if trained is None:
        terminal.note(f"nothing to do: this command has finished, and its model is in {options.output}")
        return 0
    refused = f"{trained.refused.total():,} refused{by_code(trained.refused)}"
    terminal.note(f"trained on {trained.questions:,} questions, {refused}; the model is in {options.output}")
    return int(bool(trained.refused.keys() - {FILTERED}))
