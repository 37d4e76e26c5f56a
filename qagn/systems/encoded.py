"""The part of a system that may have a frozen contextual encoder, which an export then holds."""

import warnings
from typing import Any, ClassVar

import torch
from msgspec.structs import replace
from torch import Tensor, nn

from qagn.encoders.catalogue import load_contextual
from qagn.encoders.contextual import ContextualEncoder
from qagn.layers.int16 import quantise
from qagn.layers.moving import follow_inputs
from qagn.layers.scripting import compiling
from qagn.systems.system import Exportable, Runtime, Trainable


def is_contextual(encoder: str) -> bool:
    return encoder not in ("static", "none")


class Encoded(Exportable, Trainable):
    """Its config has `encoder` and `vector_width`."""

    FIRST_RUN_SETTINGS: ClassVar[tuple[str, ...]] = ("encoder", "vector_width")
    contextual: ContextualEncoder | None = None

    def create(self, settings: Any) -> None:
        if is_contextual(self.config.encoder):
            self.contextual = load_contextual(self.config.encoder)
            self.config = replace(self.config, encoder=self.contextual.name, vector_width=self.contextual.width)
        super().create(settings)

    def restore(self, weights: dict[str, Tensor]) -> None:
        self.contextual = load_contextual(self.config.encoder) if is_contextual(self.config.encoder) else None
        super().restore(weights)

    def begin(self, settings: Any, runtime: Runtime) -> None:
        super().begin(settings, runtime)
        self._ready_encoder(runtime)

    def ready(self, runtime: Runtime) -> None:
        super().ready(runtime)
        self._ready_encoder(runtime)

    def _ready_encoder(self, runtime: Runtime) -> None:
        if self.contextual is None:
            return
        if runtime.takes_int16:
            self.precision = "int16"
            quantise(self.contextual.module, keep_floats=True)
        else:
            runtime.with_fast_maps(self.contextual.module, self.precision)

    def exported(self) -> tuple[nn.Module, str]:
        if self.contextual is None:
            return self.module, ""
        with compiling(), warnings.catch_warnings(action="ignore", category=torch.jit.TracerWarning):
            encoder = self.contextual.module
            self.module.encoder = encoder.traced() if hasattr(encoder, "traced") else encoder
        return self.module, self.contextual.tokenizer.description

    def restore_export(self, module: Any, tokenizer: str) -> None:
        self.module = module
        if is_contextual(self.config.encoder):
            from qagn.encoders.elmo import ElmoTokenizer
            from qagn.encoders.transformer import TransformerTokenizer

            follow_inputs(module.encoder)  # which an earlier qagn didn't do as it exported
            splitter = ElmoTokenizer() if tokenizer == ElmoTokenizer.description else TransformerTokenizer(tokenizer)
            self.contextual = ContextualEncoder(self.config.encoder, module.encoder, splitter, self.config.vector_width)
