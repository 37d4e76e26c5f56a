"""The graph model: Pos-QAGN, and what qagn adds to it."""

from pathlib import Path
from typing import Any

from torch import nn

from qagn.encoders.static import DEFAULT_WORDS, WordTable
from qagn.errors import ConfigError
from qagn.graph.builder import COLUMNS, PLAIN_COLUMNS, Encoder
from qagn.layers.rgcn import RelationalLayer
from qagn.systems.candidates.system import CandidateSystem
from qagn.systems.encoded import Encoded, is_contextual
from qagn.systems.graph.config import PRESETS, GraphConfig
from qagn.systems.graph.pos_qagn import PosQAGN
from qagn.systems.system import Runtime

_LEAST_WIDTH_FOR_BFLOAT16 = 256


class GraphSystem(Encoded, CandidateSystem, kind="pos-qagn"):
    Config: Any = GraphConfig
    PRESETS = PRESETS

    def __init__(self, config: GraphConfig, words: Path = DEFAULT_WORDS) -> None:
        if config.encoder == "none":
            raise ConfigError("encoder=none: the graph model needs vectors; name static or a contextual encoder")
        super().__init__(config, words)
        self.width, self.needs_text = config.width, is_contextual(config.encoder)
        self.columns = COLUMNS if config.structure or config.recall_width else PLAIN_COLUMNS

    def layer(self) -> nn.Module:
        """What passes messages. It is called as RelationalLayer is, `layers` times."""
        return RelationalLayer(self.config.width)

    def network(self) -> nn.Module:
        return PosQAGN(self.config, WordTable.load(self.words), self.layer)

    def encoder(self) -> Encoder | None:
        return self.contextual

    def ready(self, runtime: Runtime) -> None:
        self.precision = runtime.precision_for(wide=self.width >= _LEAST_WIDTH_FOR_BFLOAT16)
        super().ready(runtime)
