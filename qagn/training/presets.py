"""From a preset's name and the user's settings to a system and how it is to be trained."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from qagn.errors import ConfigError
from qagn.systems.catalogue import all_systems
from qagn.systems.saving import read_manifest, reading
from qagn.systems.system import Trainable


def presets() -> dict[str, tuple[type[Trainable], dict[str, Any]]]:
    """A system's own, and not those that it inherits."""
    trainable = [system for system in all_systems() if issubclass(system, Trainable)]
    return {
        name: (system, settings)
        for system in reversed(trainable)
        for name, settings in vars(system).get("PRESETS", {system.kind: {}}).items()
    }


def configure(preset: str | None, settings: Iterable[str], init: Path | None = None) -> tuple[Trainable, Any]:
    """Each setting is KEY=VALUE. Starting from `init` keeps its shape, and takes smaller steps so as not to undo it."""
    known, name = presets(), preset or "default"
    if init is not None:
        with reading(init):
            first = read_manifest(init).system(init)
        if not isinstance(first, Trainable):
            raise ConfigError(f"--init {init.name}: a model of the kind {first.kind!r} has no weights to train")
        name = preset or next(name for name, (system, _) in known.items() if system is type(first))
    if name not in known:
        raise ConfigError(f"{name!r} is no preset; expected one of {', '.join(sorted(known))}")
    system, values = known[name]
    shape, schedule = (
        {key: values.get(key, default) for key, default in msgspec.structs.asdict(struct()).items()}
        for struct in (system.Config, system.Training)
    )
    if init is not None:
        if system is not type(first) or (preset and _choices(shape) != _choices(msgspec.structs.asdict(first.config))):
            raise ConfigError(f"--preset {name}: --init {init.name} is another sort of model; leave one of them out")
        shape, schedule["learning_rate"] = msgspec.structs.asdict(first.config), schedule["learning_rate"] / 4

    for setting in settings:
        key, equals, text = (part.strip() for part in setting.partition("="))
        fields = shape if key in shape else schedule
        if not equals or key not in fields:
            raise ConfigError(f"--set {setting}: {name} takes KEY=VALUE, with one of {', '.join([*shape, *schedule])}")
        if init is not None and key in system.FIRST_RUN_SETTINGS and fields[key] != _value(text):
            raise ConfigError(f"--set {setting}: --init keeps the {key} that {init.name} was made with")
        fields[key] = _value(text)
    try:
        config = msgspec.convert(shape, system.Config, strict=False)
        training = msgspec.convert(schedule, system.Training, strict=False)
    except msgspec.ValidationError as error:
        raise ConfigError(f"--set: {error}".replace("$.", "")) from error
    return system(config) if init is None else system(config, first.words), training


def _choices(shape: dict[str, Any]) -> dict[str, Any]:
    """What a preset's name stands for, as against sizes and the encoder, which users often set."""
    return {key: value for key, value in shape.items() if isinstance(value, bool | str) and key != "encoder"}


def _value(text: str) -> Any:
    """As in JSON, or a bare word."""
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        return text
