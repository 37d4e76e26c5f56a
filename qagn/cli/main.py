"""The `qagn` and `qagn-predict` commands."""

import argparse
import contextlib
import importlib
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Sequence
from typing import NoReturn

from qagn import __version__
from qagn.cli.terminal import Terminal
from qagn.errors import QagnError

COMMANDS = (
    "predict",
    "fill",
    "retrieve",
    "index",
    "build",
    "construct",
    "train",
    "export",
    "evaluate",
    "compare",
    "mask",
    "report",
    "experiments",
)
FAILED = 2
READER_GONE = 141  # what a shell reports for a program that SIGPIPE ended
_DESCRIPTION = """Multi-hop question answering.

Example:
  qagn predict questions.jsonl -o answers.jsonl
  qagn evaluate answers.jsonl questions.jsonl
"""


def build_parser(only: str | None = None) -> argparse.ArgumentParser:
    """A command's help is its module's docstring, as typed: a summary line, any details, and then "Example:"."""
    parser = argparse.ArgumentParser("qagn" + (f"-{only}" if only else ""), description=_DESCRIPTION)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("--version", action="version", version=f"qagn {__version__}")
    commands = None if only else parser.add_subparsers(metavar="COMMAND", required=True)
    for name in [only] if only else COMMANDS:
        module = importlib.import_module(f"qagn.cli.{name}")
        command = parser if commands is None else commands.add_parser(name, help=str(module.__doc__).partition("\n")[0])
        command.description, command.formatter_class = module.__doc__, parser.formatter_class
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def run(arguments: Sequence[str], *, only: str | None = None) -> int:
    """The exit status. `only` names the command, which `arguments` then leave out."""
    parser = build_parser(only)
    options = parser.parse_intermixed_args(arguments) if only else parser.parse_args(arguments)
    try:
        status: int = options.run(options)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        return READER_GONE
    except (QagnError, KeyboardInterrupt, MemoryError) as error:
        fallback = "out of memory" if isinstance(error, MemoryError) else "interrupted; run it again to go on"
        message = str(error) if isinstance(error, QagnError) else fallback
        print(f"{parser.prog}: {'; '.join([message, *getattr(error, '__notes__', [])])}", file=sys.stderr)
    return FAILED


def main(only: str | None = None) -> NoReturn:
    # oneDNN keeps about 1.5 MB for each shape that it has multiplied, and in training shapes never recur.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "128")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # nohup ignores it
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    warnings.showwarning = _show_warning
    status = FAILED
    try:
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        status = run(sys.argv[1:], only=only)
    except SystemExit as stop:  # from argparse, or from a library that gives up with a message
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
        else:
            status = FAILED if stop.code else 0
    except BaseException:
        traceback.print_exc()  # a fault of qagn's own. Python would exit 1, which here means "finished"
    finally:
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError):
                stream.flush()
        # Every file is closed by now. A normal exit would wait for the workers' last batches, then unload torch.
        os._exit(status)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    """Without the line of source, which means nothing to the user."""
    Terminal("").note(str(message))


def predict() -> NoReturn:
    main("predict")
