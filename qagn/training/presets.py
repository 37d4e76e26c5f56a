"""Training settings, and the presets that pair them with an architecture."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from qagn.errors import ConfigError
from qagn.models.config import Architecture, Size
from qagn.models.saving import read_manifest

Rate = Annotated[float, msgspec.Meta(ge=0)]


class Training(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    epochs: Size = 6
    patience: Annotated[int, msgspec.Meta(ge=0)] = 3  # epochs without a better validation NLL; 0 keeps the last
    batch_size: Size = 64
    learning_rate: Rate = 4e-3
    decay: bool = True  # warm the rate up, then take it linearly to zero
    weight_decay: Rate = 0.05
    real_repeats: Size = 2  # how often an epoch shows a real question, where there are constructed ones too
    only: str = ""  # train only the parameters whose names hold this, such as "recall"
    paper_filter: bool = False  # leave out training graphs of over 500 nodes, or with no node for the answer
    bfloat16: bool = False  # mixed precision on a CPU that has it; a card that has it always uses it
    calibrate: bool = True  # fit the weights of reading and recall on the validation questions
    conceptnet: str = ""  # the file in which NOIC finds its paths; the model keeps a copy
    numberbatch: str = ""  # a file of vectors, from which the learned embeddings start
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**31)] = 0


_POS_QAGN = Architecture(
    node_width=256,
    query_width=256,
    width=512,
    layers=3,
    output_widths=(1024, 256),
    attention_over_size=True,
    subject_in_query=True,
    dropout=0.25,
    structure=False,
    links=False,
    recall_width=0,
    vector_dropout=0,
)
_PAPER = Training(
    epochs=10,
    batch_size=32,
    learning_rate=1e-4,
    decay=False,
    weight_decay=0,
    real_repeats=1,
    bfloat16=True,
    calibrate=False,
)
_MHPGM = Architecture(
    system="mhpgm",
    encoder="sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    coreference=False,
    width=64,
    layers=3,
    dropout=0.1,
    vector_dropout=0.2,
)
_READING = Training(epochs=4, batch_size=32, learning_rate=3e-3, real_repeats=1, bfloat16=True, calibrate=False)
_RULE = Training(epochs=1, learning_rate=0.05, real_repeats=1, weight_decay=0, calibrate=False)

PRESETS: dict[str, tuple[Architecture, Training]] = {
    "default": (Architecture(), Training()),
    "entity-rgcn": (replace(_POS_QAGN, positions="none", query_attention=False), _PAPER),
    "pos-qagn-early": (replace(_POS_QAGN, positions="early"), _PAPER),
    "pos-qagn-late": (replace(_POS_QAGN, positions="late"), _PAPER),
    "no-attention-early": (replace(_POS_QAGN, positions="early", query_attention=False), _PAPER),
    "no-attention-late": (replace(_POS_QAGN, positions="late", query_attention=False), _PAPER),
    "no-positions": (replace(_POS_QAGN, positions="none"), _PAPER),
    "mhpgm": (_MHPGM, _READING),
    "mhpgm-noic": (replace(_MHPGM, commonsense="grounded"), _READING),
    "random": (Architecture(system="random"), _RULE),
    "max-mention": (Architecture(system="max-mention"), _RULE),
    "majority": (Architecture(system="majority"), _RULE),
    # The paper's 2,500 steps of 16 are five epochs of its 7,891 questions.
    "bidaf": (
        Architecture(system="bidaf", width=30),
        replace(_PAPER, epochs=5, batch_size=16, learning_rate=2e-3, bfloat16=False),
    ),
}


def apply_settings(
    architecture: Architecture, training: Training, settings: Iterable[str]
) -> tuple[Architecture, Training]:
    """Each setting is KEY=VALUE, with the value as in JSON, or a bare word."""
    shape, schedule = msgspec.to_builtins(architecture), msgspec.to_builtins(training)
    for setting in settings:
        key, equals, text = (part.strip() for part in setting.partition("="))
        fields = shape if key in shape else schedule
        if not equals or key not in fields:
            raise ConfigError(f"--set {setting}: expected KEY=VALUE, with one of {', '.join([*shape, *schedule])}")
        fields[key] = _value(text)
    try:
        return msgspec.convert(shape, Architecture, strict=False), msgspec.convert(schedule, Training, strict=False)
    except msgspec.ValidationError as error:
        raise ConfigError(f"--set: {error}".replace("$.", "")) from error


def _value(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        return text


def configure(preset: str, settings: Iterable[str], init: Path | None = None) -> tuple[Architecture, Training]:
    """Starting from the model in `init` keeps its architecture, and takes smaller steps so as not to undo it."""
    if preset not in PRESETS:
        raise ConfigError(f"{preset!r} is no preset; expected one of {', '.join(PRESETS)}")
    architecture, training = PRESETS[preset]
    if init is not None:
        if (manifest := read_manifest(init)).reranking is not None:
            raise ConfigError(f"--init {init.name}: it has no weights of its own; name {manifest.reranking.base}")
        architecture = manifest.architecture
        training = replace(training, learning_rate=training.learning_rate / 4)
    return apply_settings(architecture, training, settings)
