"""The bundled retriever, for other systems to call."""

from qagn.systems.retriever.system import RetrieverSystem
from qagn.systems.saving import load_folder, locate
from qagn.systems.system import Runtime

RETRIEVER = "retriever"


def ready_retriever(runtime: Runtime) -> RetrieverSystem:
    retriever: RetrieverSystem = load_folder(locate(RETRIEVER))
    retriever.ready(runtime)
    return retriever
