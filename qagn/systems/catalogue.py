"""The systems by kind: qagn's own, and those of the files that the user names."""

import functools
import hashlib
import importlib
import importlib.util
import sys
from pathlib import Path

from qagn.errors import ConfigError
from qagn.records.files import StrPath, display_name, require_readable
from qagn.systems.system import DEFINED, System

_OWN = ("graph", "baselines", "generative", "rerank", "retriever", "extractor")  # folders with a system.py


def system_of(kind: str) -> type[System] | None:
    """Imports no more than it must, and never anything that `kind` names."""
    for folder in _OWN:
        if kind not in DEFINED:
            importlib.import_module(f"qagn.systems.{folder}.system")
    return DEFINED.get(kind)


def all_systems() -> list[type[System]]:
    system_of("")
    return list(DEFINED.values())


def load_plugin(path: StrPath) -> None:
    """Run a user's file, whose classes then stand among the systems."""
    require_readable([path])
    _run_plugin(Path(path).resolve(), hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16])


@functools.cache
def _run_plugin(path: Path, digest: str) -> None:
    specification = importlib.util.spec_from_file_location(f"qagn_plugin_{digest}", path)
    if specification is None or specification.loader is None:
        raise ConfigError(f"{display_name(path)}: expected a Python file, whose name ends in .py")
    own = {system.kind: system for system in all_systems() if system.__module__.startswith("qagn.")}
    module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    if taken := [kind for kind, system in own.items() if DEFINED[kind] is not system]:
        DEFINED.update(own)
        raise ConfigError(f"{display_name(path)}: the kind {taken[0]!r} is one of qagn's own; choose another")
