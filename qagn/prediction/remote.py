"""What a worker of a cluster sets up, once, to do its part of `qagn-predict` or `qagn build`."""

import functools
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qagn.encoders.catalogue import ready_encoder
from qagn.graph.source import Chunk
from qagn.graph.store_job import ChunkBuilder
from qagn.layers.cores import use_one_core
from qagn.layers.devices import resolve_device
from qagn.prediction.job import Job, answer_chunk
from qagn.prediction.predictor import Predictor
from qagn.systems.saving import CONFIG, WEIGHTS, WORDS, locate, words_of

_EXPORT, _PLUGIN = "model.pt", "plugin.py"


def answering_set_up(model: str, loading: dict[str, Any], job: Job) -> Callable[[], Any]:
    """It carries the model's files, and any plugin."""
    path = locate(model)
    files = (
        {CONFIG: path / CONFIG, WEIGHTS: path / WEIGHTS, WORDS: words_of(path)} if path.is_dir() else {_EXPORT: path}
    )
    files |= {_PLUGIN: Path(loading["plugin"])} if loading["plugin"] else {}
    contents = {name: file.read_bytes() for name, file in files.items() if file.exists()}
    loading = loading | {name: os.path.abspath(loading[name]) for name in ("corpus", "facts") if loading[name]}
    return functools.partial(_set_up_answering, contents, loading, job.options, job.keep)


def _set_up_answering(files: dict[str, bytes], loading: dict[str, Any], *answering: Any) -> Callable[[Chunk], Any]:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        loading = loading | {"plugin": Path(folder, _PLUGIN) if _PLUGIN in files else None}
        predictor = Predictor.load(Path(folder, _EXPORT if _EXPORT in files else ""), **loading)
    return _on_one_core(functools.partial(answer_chunk, predictor, *answering))


def set_up_building(encoder: str | None, device: str, precision: str) -> Callable[[Chunk], Any]:
    return _on_one_core(ChunkBuilder(ready_encoder(encoder, resolve_device(device), precision) if encoder else None))


def _on_one_core(work: Callable[[Chunk], Any]) -> Callable[[Chunk], Any]:
    def limited(chunk: Chunk) -> Any:
        use_one_core()
        return work(chunk)

    return limited
