"""One TorchScript file that holds all a host needs. docs/embedding.md describes it."""

import contextlib
import io
import threading
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import torch
from torch import nn

from qagn.encoders.contextual import ContextualEncoder
from qagn.errors import ModelError
from qagn.graph.builder import Batch, build_batches
from qagn.models.model import Model, assemble, load_eager
from qagn.models.reranker import Prompter
from qagn.models.saving import BUNDLED, Manifest, parse_manifest, reading
from qagn.records.atomic import replacing
from qagn.records.files import StrPath, display_name
from qagn.records.reader import read_objects
from qagn.records.record import parse_record

MANIFEST, CHECKS, TOKENIZER = "manifest.json", "checks.json", "tokenizer.json"
CHECK_TOLERANCE = 1e-3
_CPU = torch.device("cpu")
_COMPILER = threading.RLock()


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """The compiler's state is global. And torch.jit warns that it is deprecated, which no user of qagn can act on."""
    with _COMPILER, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*torch.jit.*")
        yield


def script(module: nn.Module) -> torch.jit.ScriptModule:
    with compiling():
        scripted: torch.jit.ScriptModule = torch.jit.script(module)
    return scripted


def export_model(source: Path, output: StrPath) -> None:
    model = load_eager(source) if source.is_dir() else load_export(source)
    tokenizer = model.prompter.tokenizer if model.prompter else ""
    if encoder := model.contextual:
        tokenizer = encoder.tokenizer.description
        if source.is_dir():
            with compiling():
                warnings.simplefilter("ignore", torch.jit.TracerWarning)
                model.module.encoder = encoder.module.traced() if hasattr(encoder.module, "traced") else encoder.module
    model = replace(model, module=script(model.module))
    records = [record for record, _ in read_objects(BUNDLED / "checks.jsonl")]
    batch = _batch_of(records, model.manifest)
    columns = {
        name: {"dtype": values.dtype.name, "shape": values.shape, "values": values.ravel().tolist()}
        for name, values in batch.graphs.columns.items()
    }
    checks = {"records": records, "graphs": columns, "probabilities": model.run(batch, _CPU)[0].exp().tolist()}
    extra_files = {MANIFEST: msgspec.json.encode(model.manifest), CHECKS: msgspec.json.encode(checks)}
    extra_files[TOKENIZER] = tokenizer.encode()
    with compiling(), replacing(output) as draft, draft.open("wb") as file:
        torch.jit.save(model.module, saved := io.BytesIO(), extra_files)
        with zipfile.ZipFile(saved) as whole, zipfile.ZipFile(file, "w") as kept:
            for member in whole.infolist():
                if not member.filename.endswith(".debug_pkl"):  # these hold the paths of the exporter's own files
                    kept.writestr(member.filename, whole.read(member))


def load_export(path: Path) -> Model:
    """The model, on the CPU, once it has given the answers that it gave when it was exported."""
    with reading(path), compiling(), path.open("rb") as file:
        with zipfile.ZipFile(file) as archive:  # versions first: a newer script may not even load
            extra = {name.rpartition("/extra/")[2]: name for name in archive.namelist()}
            manifest = parse_manifest(archive.read(extra[MANIFEST]), path)
            checks, tokenizer = msgspec.json.decode(archive.read(extra[CHECKS])), archive.read(extra[TOKENIZER])
            if damaged := archive.testzip():  # torch doesn't look at the checksums
                raise ValueError(f"wrong checksum for {damaged}")
        file.seek(0)
        module = torch.jit.load(file, map_location=_CPU)
        model = _with_text_side(module, manifest, tokenizer.decode())
        found = model.run(_batch_of(checks["records"], manifest), _CPU)[0].exp()
        if not torch.allclose(found, torch.tensor(checks["probabilities"]), rtol=0, atol=CHECK_TOLERANCE):
            raise ModelError(
                f"{display_name(path)}: the model no longer gives the answers that it gave when it was exported; "
                "export it again from its training folder"
            )
    return model


def _with_text_side(module: Any, manifest: Manifest, tokenizer: str) -> Model:
    architecture = manifest.architecture
    if manifest.reranking is not None:
        return Model(module, manifest, prompter=Prompter(manifest.reranking, tokenizer))
    if not architecture.contextual:
        return assemble(module, manifest, None)
    from qagn.encoders.elmo import ElmoTokenizer
    from qagn.encoders.transformer import TransformerTokenizer

    splitter = ElmoTokenizer() if tokenizer == ElmoTokenizer.description else TransformerTokenizer(tokenizer)
    return assemble(
        module, manifest, ContextualEncoder(architecture.encoder, module.encoder, splitter, architecture.vector_width)
    )


def _batch_of(records: list[dict[str, Any]], manifest: Manifest) -> Batch:
    parsed = [parse_record(record, None, 0) for record in records]
    (batch,) = build_batches(parsed, coreference=manifest.architecture.coreference)
    return batch
