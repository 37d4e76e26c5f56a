"""One TorchScript file that holds all a host needs. docs/embedding.md describes it."""

import contextlib
import io
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import torch
from torch import nn

from qagn.errors import ModelError
from qagn.graph.builder import build_batches
from qagn.graph.graphs import Graphs
from qagn.models.saving import BUNDLED, Manifest, load_folder, parse_manifest, reading
from qagn.records.atomic import replacing
from qagn.records.reader import StrPath, display_name, read_objects
from qagn.records.record import parse_record

MANIFEST, CHECKS = "manifest.json", "checks.json"
CHECK_TOLERANCE = 1e-3


@contextlib.contextmanager
def without_deprecation_warnings() -> Iterator[None]:
    """torch.jit warns that it is deprecated, which a user of qagn can do nothing about."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*torch.jit.*")
        yield


def script(module: nn.Module) -> torch.jit.ScriptModule:
    with without_deprecation_warnings():
        scripted: torch.jit.ScriptModule = torch.jit.script(module)
    return scripted


def export_model(source: Path, output: StrPath) -> None:
    if source.is_dir():
        scorer, manifest = load_folder(source)
        module = script(scorer)
    else:
        module, manifest = load_export(source)
    records = [record for record, _ in read_objects(BUNDLED / "checks.jsonl")]
    graphs = _graphs_of(records, manifest)
    columns = {
        name: {"dtype": values.dtype.name, "shape": values.shape, "values": values.ravel().tolist()}
        for name, values in graphs.columns.items()
    }
    checks = {"records": records, "graphs": columns, "probabilities": _probabilities(module, graphs).tolist()}
    extra_files = {MANIFEST: msgspec.json.encode(manifest), CHECKS: msgspec.json.encode(checks)}
    with without_deprecation_warnings(), replacing(output) as draft:
        content = io.BytesIO()
        torch.jit.save(module, content, extra_files)
        draft.write_bytes(content.getbuffer())


def load_export(path: Path) -> tuple[torch.jit.ScriptModule, Manifest]:
    """The module, on the CPU, once it has given the answers that it gave when it was exported."""
    with reading(path), without_deprecation_warnings():
        content = io.BytesIO(path.read_bytes())
        with zipfile.ZipFile(content) as archive:  # versions first: a newer script may not even load
            extra = {name.rpartition("/extra/")[2]: name for name in archive.namelist()}
            manifest = parse_manifest(archive.read(extra[MANIFEST]), path)
            checks = msgspec.json.decode(archive.read(extra[CHECKS]))
            if damaged := archive.testzip():  # torch doesn't look at the checksums
                raise ValueError(f"wrong checksum for {damaged}")
        content.seek(0)
        module = torch.jit.load(content, map_location="cpu")
        found = _probabilities(module, _graphs_of(checks["records"], manifest))
        if not torch.allclose(found, torch.tensor(checks["probabilities"]), rtol=0, atol=CHECK_TOLERANCE):
            raise ModelError(
                f"{display_name(path)}: the model no longer gives the answers that it gave when it was exported; "
                "export it again from its training folder"
            )
    return module, manifest


def _graphs_of(records: list[dict[str, Any]], manifest: Manifest) -> Graphs:
    parsed = [parse_record(record, None, 0) for record in records]
    (batch,) = build_batches(parsed, coreference=manifest.architecture.coreference)
    return batch.graphs


def _probabilities(module: torch.jit.ScriptModule, graphs: Graphs) -> torch.Tensor:
    with torch.inference_mode(), torch.jit.optimized_execution(False):
        log_probabilities: torch.Tensor = module({name: torch.from_numpy(v) for name, v in graphs.columns.items()})
    return log_probabilities.exp()
