"""One TorchScript file that holds all a host needs. docs/embedding.md describes it."""

import io
import zipfile
from pathlib import Path
from typing import Any

import msgspec
import torch

from qagn.errors import ModelError
from qagn.graph.batch import Batch
from qagn.layers.devices import CPU
from qagn.layers.scripting import compiling, script
from qagn.records.atomic import replacing
from qagn.records.files import StrPath, display_name
from qagn.records.inputs import read_objects
from qagn.records.record import parse_record
from qagn.systems.candidates.choosing import Choosing
from qagn.systems.catalogue import system_of
from qagn.systems.saving import BUNDLED, Manifest, load_folder, parse_manifest, read_manifest, reading
from qagn.systems.system import Exportable

MANIFEST, CHECKS, TOKENIZER = "manifest.json", "checks.json", "tokenizer.json"
CHECK_TOLERANCE = 1e-3


def export_model(folder: Path, output: StrPath) -> None:
    if not folder.is_dir():
        raise ModelError(f"{display_name(folder)}: is an export already; name its training folder")
    if not isinstance(system := load_folder(folder), Exportable):
        raise ModelError(f"{display_name(folder)}: a model of the kind {system.kind!r} can't be exported")
    module, tokenizer = system.exported()
    system.module = script(module)
    records = [record for record, _ in read_objects(BUNDLED / "checks.jsonl")]
    inputs, probabilities = system.probe(_batch_of(records))
    columns = {
        name: {"dtype": values.dtype.name, "shape": values.shape, "values": values.ravel().tolist()}
        for name, values in inputs.arrays.items()
    }
    extra_files = {
        MANIFEST: msgspec.json.encode(Manifest.of(system, read_manifest(folder).training)),
        CHECKS: msgspec.json.encode({"records": records, "graphs": columns, "probabilities": probabilities.tolist()}),
        TOKENIZER: tokenizer.encode(),
    }
    with compiling(), replacing(output) as draft, draft.open("wb") as file:
        torch.jit.save(system.module, saved := io.BytesIO(), extra_files)
        with zipfile.ZipFile(saved) as whole, zipfile.ZipFile(file, "w") as kept:
            for member in whole.infolist():
                if not member.filename.endswith(".debug_pkl"):  # these hold the paths of the exporter's own files
                    kept.writestr(member.filename, whole.read(member))


def load_export(path: Path) -> Any:
    """The model, on the CPU, once it has given the answers that it gave when it was exported."""
    with reading(path), compiling(), path.open("rb") as file:
        with zipfile.ZipFile(file) as archive:  # versions first: a newer script may not even load
            extra = {name.rpartition("/extra/")[2]: name for name in archive.namelist()}
            manifest = parse_manifest(archive.read(extra[MANIFEST]), path)
            checks, tokenizer = msgspec.json.decode(archive.read(extra[CHECKS])), archive.read(extra[TOKENIZER])
            if damaged := archive.testzip():  # torch doesn't look at the checksums
                raise ValueError(f"wrong checksum for {damaged}")
        file.seek(0)
        system = _system_for(manifest, path)
        system.restore_export(torch.jit.load(file, map_location=CPU), tokenizer.decode())
        found = system.probe(_batch_of(checks["records"]))[1]
        if not torch.allclose(found, torch.tensor(checks["probabilities"]), rtol=0, atol=CHECK_TOLERANCE):
            raise ModelError(
                f"{display_name(path)}: the model no longer gives the answers that it gave when it was exported; "
                "export it again from its training folder"
            )
    return system


def _system_for(manifest: Manifest, path: Path) -> Any:
    """A module that needs no text is served as the hosts serve it, and so without the file that defined it."""
    if manifest.needs_text or system_of(manifest.architecture["system"]):
        system = manifest.system(path)
    else:
        system = Choosing(Choosing.Config(coreference=manifest.architecture["coreference"]))
    system.columns = manifest.columns
    return system


def _batch_of(records: list[dict[str, Any]]) -> Batch:
    return Batch([parse_record(record, None, 0) for record in records])
