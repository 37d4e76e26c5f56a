"""Multi-hop question answering over many documents. docs/stability.md lists the stable names."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qagn.errors import QagnError
    from qagn.graph.columns import Columns
    from qagn.graph.graph import Graph, build_graph
    from qagn.graph.store import GraphStore
    from qagn.layers.edges import OnEdges
    from qagn.layers.layout import Layout
    from qagn.prediction.predictor import Predictor
    from qagn.prediction.retriever import Retriever
    from qagn.records.rows import Answer, Ranked, Retrieved, Row
    from qagn.systems.candidates.system import CandidateSystem
    from qagn.systems.graph.system import GraphSystem
    from qagn.systems.system import Exportable, System, Trainable

__version__ = "0.1.0"

_MODULES = {
    "Answer": "records.rows",
    "CandidateSystem": "systems.candidates.system",
    "Columns": "graph.columns",
    "Exportable": "systems.system",
    "Graph": "graph.graph",
    "GraphStore": "graph.store",
    "GraphSystem": "systems.graph.system",
    "Layout": "layers.layout",
    "OnEdges": "layers.edges",
    "Predictor": "prediction.predictor",
    "QagnError": "errors",
    "Ranked": "records.rows",
    "Retrieved": "records.rows",
    "Retriever": "prediction.retriever",
    "Row": "records.rows",
    "System": "systems.system",
    "Trainable": "systems.system",
    "build_graph": "graph.graph",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `qagn --help` doesn't wait for torch."""
    if name not in _MODULES:
        raise AttributeError(f"module 'qagn' has no attribute {name!r}")
    return getattr(importlib.import_module(f"qagn.{_MODULES[name]}"), name)
