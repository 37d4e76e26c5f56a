"""Model folders: a JSON config and safetensors weights, so that loading one runs no code of the folder's."""

import contextlib
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import msgspec
import safetensors
import safetensors.torch
import torch
from torch import Tensor

from qagn.encoders.static import DEFAULT_WORDS, WordTable
from qagn.errors import ModelError
from qagn.graph.builder import COLUMNS
from qagn.records.atomic import replacing
from qagn.records.files import StrPath, display_name
from qagn.systems.catalogue import system_of
from qagn.systems.migration import migrate_manifest, migrate_weights
from qagn.systems.system import System, Trainable

FORMAT_VERSION = 2
BUNDLED = Path(__file__).parent.parent / "bundled"
FILES = CONFIG, WEIGHTS, WORDS, METRICS = "config.json", "weights.safetensors", "words.safetensors", "metrics.jsonl"
_DAMAGE = (
    OSError,
    RuntimeError,
    LookupError,
    ValueError,
    TypeError,
    safetensors.SafetensorError,
    BadZipFile,
    zlib.error,
)


class Manifest(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    architecture: dict[str, Any]  # the config, with its kind under "system"
    columns: list[str] = []  # as System has them, and so the next
    needs_text: bool = True
    training: dict[str, Any] = {}  # how it was trained

    @classmethod
    def of(cls, system: System, training: dict[str, Any]) -> "Manifest":
        config = {"system": system.kind} | msgspec.to_builtins(system.config)
        return cls(architecture=config, columns=list(system.columns), needs_text=system.needs_text, training=training)

    def system(self, path: Path) -> System:
        """With its config, and no weights yet."""
        config = dict(self.architecture)
        if (system := system_of(kind := config.pop("system"))) is None:
            raise ModelError(
                f"{display_name(path)}: the model is of the kind {kind!r}, which qagn doesn't have; "
                "name the file that defines it with --plugin, or upgrade qagn"
            )
        return system(msgspec.convert(config, system.Config), words_of(path))


def locate(model: StrPath) -> Path:
    """A bundled name wins over a file of that name, which "./name" reaches."""
    names = sorted(folder.name for folder in BUNDLED.iterdir() if (folder / CONFIG).exists())
    if model in names:
        return BUNDLED / model
    if not Path(model).exists():
        raise ModelError(
            f"{display_name(model)}: no such model; expected {', '.join(names)}, a training folder or a .pt"
        )
    return Path(model)


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        cause = " ".join(str(error).split())[:200]
        raise ModelError(f"{display_name(path)}: not a qagn model, or a damaged one ({cause})") from error


def parse_manifest(text: bytes, path: Path) -> Manifest:
    fields = msgspec.json.decode(text)
    if fields["format_version"] > FORMAT_VERSION:
        raise ModelError(
            f"{display_name(path)}: the model has format version {fields['format_version']}, and this qagn reads up "
            f"to {FORMAT_VERSION}; upgrade qagn"
        )
    manifest = msgspec.convert(migrate_manifest(fields), Manifest)
    if unknown := [name for name in manifest.columns if name not in COLUMNS]:
        raise ModelError(
            f"{display_name(path)}: the model reads {unknown[0]}, which this qagn can't build; upgrade qagn"
        )
    return manifest


def read_manifest(folder: Path) -> Manifest:
    with reading(folder):
        return parse_manifest((folder / CONFIG).read_bytes(), folder)


def read_tensors(path: Path) -> dict[str, Tensor]:
    # From bytes: safetensors can't open a path that isn't UTF-8, and a mapped file could change under the model.
    return safetensors.torch.load(path.read_bytes())


def write_tensors(tensors: dict[str, Tensor], path: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save({name: t.detach().cpu().contiguous() for name, t in tensors.items()}))


def words_of(folder: Path) -> Path:
    """The bundled models share one word table."""
    return DEFAULT_WORDS if folder.parent == BUNDLED else folder / WORDS


def read_weights(folder: Path) -> dict[str, Tensor]:
    with reading(folder):
        return migrate_weights(read_tensors(folder / WEIGHTS), read_manifest(folder).format_version)


def load_folder(folder: Path) -> Any:
    """The folder's system, on the CPU."""
    with reading(folder), torch.random.fork_rng(devices=[]):  # building a module draws from the caller's generator
        system = read_manifest(folder).system(folder)
        system.restore(read_weights(folder) if isinstance(system, Trainable) else {})
    return system


def save_folder(system: System, folder: Path, training: dict[str, Any] | None = None) -> None:
    """The config is written last."""
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(system, Trainable):
        if not any(isinstance(module, WordTable) for module in system.module.modules()):
            (folder / WORDS).unlink(missing_ok=True)
        elif system.words.resolve() != (folder / WORDS).resolve():
            with replacing(folder / WORDS) as draft:
                shutil.copyfile(system.words, draft)
        write_tensors(system.module.state_dict(), folder / WEIGHTS)
    with replacing(folder / CONFIG) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(Manifest.of(system, training or {}))) + b"\n")
