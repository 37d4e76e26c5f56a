"""Training folders: a JSON config and safetensors weights, so that loading one unpickles nothing."""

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

from qagn import _core
from qagn.encoders.static import DEFAULT_WORDS, WordTable
from qagn.errors import ModelError
from qagn.models.bidaf import BiDAF
from qagn.models.config import Architecture, Reranking
from qagn.models.mhpgm import Reader
from qagn.models.pos_qagn import PosQAGN
from qagn.models.rules import Rule
from qagn.models.scorer import Scorer
from qagn.records.atomic import replacing
from qagn.records.files import StrPath, display_name

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parent.parent / "bundled"
CONFIG, WEIGHTS, WORDS = "config.json", "weights.safetensors", "words.safetensors"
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
    builder_version: int = _core.BUILDER_VERSION
    architecture: Architecture
    needs_text: bool = False  # true where the model takes more than a store's columns, so that simple hosts refuse it
    reranking: Reranking | None = None
    training: dict[str, Any] = {}  # how it was trained, for the reader alone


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
    if fields["builder_version"] != _core.BUILDER_VERSION:
        raise ModelError(
            f"{display_name(path)}: the model needs graph builder version {fields['builder_version']}, and this qagn "
            f"has {_core.BUILDER_VERSION}; train it again, or use the qagn that made it"
        )
    return msgspec.convert(fields, Manifest)


def read_manifest(folder: Path) -> Manifest:
    with reading(folder):
        return parse_manifest((folder / CONFIG).read_bytes(), folder)


def read_tensors(path: Path) -> dict[str, Tensor]:
    # From bytes: safetensors can't open a path that isn't UTF-8, and a mapped file could change under the model.
    return safetensors.torch.load(path.read_bytes())


def write_tensors(tensors: dict[str, Tensor], path: Path) -> None:
    with replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save({name: t.detach().cpu().contiguous() for name, t in tensors.items()}))


def new_scorer(architecture: Architecture, words: Path) -> Scorer:
    table = WordTable.load(words) if architecture.has_word_table else None
    if architecture.generative:
        return Reader(architecture, table)
    if table is None:
        return Scorer(Rule(architecture.system))
    return Scorer((BiDAF if architecture.system == "bidaf" else PosQAGN)(architecture, table))


def load_weights(scorer: Scorer, weights: dict[str, Tensor]) -> None:
    for name, buffer in scorer.named_buffers():
        if name in weights:  # tables of counts are as long as training made them
            buffer.resize_(weights[name].shape)
    scorer.load_state_dict(weights)


def words_of(folder: Path) -> Path:
    """The bundled models share one word table."""
    return DEFAULT_WORDS if folder.parent == BUNDLED else folder / WORDS


def load_folder(folder: Path) -> tuple[Scorer, Manifest]:
    with reading(folder), torch.random.fork_rng(devices=[]):  # building a module draws from the caller's generator
        manifest = read_manifest(folder)
        scorer = new_scorer(manifest.architecture, words_of(folder))
        load_weights(scorer, read_tensors(folder / WEIGHTS))
    return scorer.eval().requires_grad_(False), manifest


def save_folder(scorer: Scorer, manifest: Manifest, words: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if manifest.architecture.has_word_table and words.resolve() != (folder / WORDS).resolve():
        with replacing(folder / WORDS) as draft:
            shutil.copyfile(words, draft)
    write_tensors(scorer.state_dict(), folder / WEIGHTS)
    write_manifest(manifest, folder)


def write_manifest(manifest: Manifest, folder: Path) -> None:
    with replacing(folder / CONFIG) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
