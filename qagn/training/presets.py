"""Training settings, and the presets that pair them with an architecture."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import msgspec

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
    calibrate: bool = True  # fit the weights of reading and recall on the validation questions
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**31)] = 0


PRESETS: dict[str, tuple[Architecture, Training]] = {"default": (Architecture(), Training())}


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
        architecture = read_manifest(init).architecture
        training = msgspec.structs.replace(training, learning_rate=training.learning_rate / 4)
    return apply_settings(architecture, training, settings)
