"""The errors that qagn raises. Each message says where, what, and what to do."""

import importlib
from types import ModuleType


class QagnError(Exception):
    """Anything that the user can put right."""


class InputError(QagnError):
    """A whole input can't be read."""


class RecordError(QagnError):
    """One record can't be used. `code` is one of those in docs/records.md."""

    def __init__(self, code: str, cause: str) -> None:
        super().__init__(code, cause)
        self.code, self.cause = code, cause

    def __str__(self) -> str:
        return self.cause


class OutputError(QagnError):
    """The output can't be written."""


class StoreError(InputError):
    """A graph store is damaged, or from a newer qagn."""


class ModelError(QagnError):
    """A model is missing, damaged, or can't be served by this qagn or on this device."""


class OutOfMemoryError(QagnError, MemoryError):
    """The device has too little memory left for the work."""


class ConfigError(QagnError):
    """An option or setting has no valid value."""


class MissingExtraError(QagnError):
    """A feature needs a package that isn't installed."""


class SkippedDocumentWarning(UserWarning):
    """A file or line of a corpus was left out. The rest is used."""


class DeviceWarning(UserWarning):
    """The GPU can't be used, or not at the moment. The work goes on."""


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'this needs {module} ({error}); in qagn\'s source folder, run: pip install ".[{extra}]"'
        ) from error
