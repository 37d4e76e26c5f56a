"""Multi-hop question answering over many documents. docs/stability.md lists the stable names."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qagn.errors import QagnError
    from qagn.graph.graph import Graph, build_graph
    from qagn.graph.store import GraphStore
    from qagn.prediction.predictor import Predictor
    from qagn.records.rows import Answer, Ranked, Row
    from qagn.systems.candidates.system import CandidateSystem
    from qagn.systems.graph.system import GraphSystem
    from qagn.systems.system import System

__version__ = "0.1.0"

_MODULES = {
    "CandidateSystem": "systems.candidates.system",
    "Graph": "graph.graph",
    "GraphSystem": "systems.graph.system",
    "System": "systems.system",
    "Answer": "records.rows",
    "Ranked": "records.rows",
    "GraphStore": "graph.store",
    "Predictor": "prediction.predictor",
    "QagnError": "errors",
    "Row": "records.rows",
    "build_graph": "graph.graph",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `qagn --help` doesn't wait for torch."""
    if name not in _MODULES:
        raise AttributeError(f"module 'qagn' has no attribute {name!r}")
    return getattr(importlib.import_module(f"qagn.{_MODULES[name]}"), name)
