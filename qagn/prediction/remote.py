"""What a worker of a cluster sets up, once, to do its part of `qagn-predict` or `qagn build`."""

import functools
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qagn.corpus.documents import corpus_files
from qagn.encoders.catalogue import ready_encoder
from qagn.graph.source import Chunk
from qagn.graph.store_job import ChunkBuilder
from qagn.layers.cores import use_one_core
from qagn.layers.devices import resolve_device
from qagn.layers.memory import keep_freed_memory
from qagn.prediction.job import Job, answer_chunk
from qagn.prediction.predictor import Predictor
from qagn.records.files import file_states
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
    keep_freed_memory()
    read = [*(corpus_files(loading["corpus"]) if loading["corpus"] else ()), *filter(None, [loading["facts"]])]
    predictor = _predictor(tuple(files.items()), tuple(loading.items()), repr(file_states(read)))
    return _on_one_core(functools.partial(answer_chunk, predictor, *answering))


@functools.lru_cache(1)
def _predictor(files: tuple[tuple[str, bytes], ...], loading: tuple[tuple[str, Any], ...], _states: str) -> Predictor:
    """Kept for the next job, which needn't compile the same model or index the same documents again."""
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, name) for name, _ in files}
        for name, content in files:
            paths[name].write_bytes(content)
        options: dict[str, Any] = dict(loading, plugin=paths.get(_PLUGIN))
        return Predictor.load(paths.get(_EXPORT, Path(folder)), **options)


def set_up_building(encoder: str | None, device: str, precision: str) -> Callable[[Chunk], Any]:
    keep_freed_memory()
    return _on_one_core(ChunkBuilder(ready_encoder(encoder, resolve_device(device), precision) if encoder else None))


def _on_one_core(work: Callable[[Chunk], Any]) -> Callable[[Chunk], Any]:
    def limited(chunk: Chunk) -> Any:
        use_one_core()
        return work(chunk)

    return limited
