"""Multi-hop question answering over many documents. docs/stability.md lists the stable names."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qagn.errors import QagnError
    from qagn.graph.graph import Graph, build_graph
    from qagn.graph.store import GraphStore
    from qagn.prediction.predictor import Predictor
    from qagn.records.rows import Row

__version__ = "0.1.0"
__all__ = ["Graph", "GraphStore", "Predictor", "QagnError", "Row", "build_graph"]

_MODULES = {
    "Graph": "graph.graph",
    "GraphStore": "graph.store",
    "Predictor": "prediction.predictor",
    "QagnError": "errors",
    "Row": "records.rows",
    "build_graph": "graph.graph",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `qagn --help` doesn't wait for torch."""
    if name not in _MODULES:
        raise AttributeError(f"module 'qagn' has no attribute {name!r}")
    return getattr(importlib.import_module(f"qagn.{_MODULES[name]}"), name)
