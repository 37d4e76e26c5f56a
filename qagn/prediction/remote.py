"""What a worker of a cluster sets up, once, to do its part of `qagn-predict` or `qagn build`."""

import functools
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qagn.graph.building import ChunkBuilder
from qagn.graph.source import Chunk
from qagn.models.devices import resolve_device
from qagn.models.model import ready_encoder
from qagn.models.saving import CONFIG, WEIGHTS, WORDS, locate, words_of
from qagn.prediction.job import Answerer
from qagn.prediction.predictor import Predictor, use_one_core


def answering_set_up(model: str, loading: dict[str, Any], answering: dict[str, Any]) -> Callable[[], Any]:
    """It carries the model's files: a training folder's by name, or an export under the name ""."""
    path = locate(model)
    files = {CONFIG: path / CONFIG, WEIGHTS: path / WEIGHTS, WORDS: words_of(path)} if path.is_dir() else {"": path}
    contents = {name: file.read_bytes() for name, file in files.items() if file.exists()}
    loading = loading | {name: os.path.abspath(loading[name]) for name in ("corpus", "facts") if loading[name]}
    return functools.partial(_set_up_answering, contents, loading, answering)


def _set_up_answering(
    files: dict[str, bytes], loading: dict[str, Any], answering: dict[str, Any]
) -> Callable[[Chunk], Any]:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name or "model.pt").write_bytes(content)
        predictor = Predictor.load(Path(folder, "model.pt" if "" in files else ""), **loading)
    return _on_one_core(Answerer(predictor=predictor, **answering))


def set_up_building(encoder: str | None, device: str, precision: str) -> Callable[[Chunk], Any]:
    return _on_one_core(
        ChunkBuilder(ready_encoder(encoder, resolve_device(device), precision) if encoder else None, True)
    )


def _on_one_core(work: Callable[[Chunk], Any]) -> Callable[[Chunk], Any]:
    def limited(chunk: Chunk) -> Any:
        use_one_core()
        return work(chunk)

    return limited
