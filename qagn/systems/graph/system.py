"""The graph model: Pos-QAGN, and what qagn adds to it."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torch import Tensor, nn

from qagn.encoders.static import DEFAULT_WORDS, WordTable
from qagn.errors import ConfigError
from qagn.graph.batch import Batch
from qagn.graph.builder import COLUMNS, PLAIN_COLUMNS, STRUCTURE_COLUMNS, WINDOW_COLUMNS, Encoder
from qagn.graph.columns import Columns
from qagn.layers.devices import to_device
from qagn.layers.rgcn import RelationalLayer
from qagn.systems.candidates.system import CandidateSystem
from qagn.systems.encoded import Encoded, is_contextual
from qagn.systems.graph.config import PRESETS, GraphConfig
from qagn.systems.graph.pos_qagn import PosQAGN
from qagn.systems.graph.reading import ReadingScorer
from qagn.systems.graph.statements import statement_loss
from qagn.systems.saving import BUNDLED, read_weights
from qagn.systems.system import Refuse, Runtime

if TYPE_CHECKING:
    from qagn.graph.column_file import ColumnFile

_LEAST_WIDTH_FOR_BFLOAT16 = 256
_READERS_COLUMNS = (
    *WINDOW_COLUMNS,
    *("name_offsets", "name_entity"),
    *("name_correct", "record_constructed", "record_stated"),
)


class GraphSystem(Encoded, CandidateSystem, kind="pos-qagn"):
    Config: Any = GraphConfig
    PRESETS = PRESETS

    def __init__(self, config: GraphConfig, words: Path = DEFAULT_WORDS) -> None:
        if config.encoder == "none":
            raise ConfigError("encoder=none: the graph model needs vectors; name static or a contextual encoder")
        super().__init__(config, words)
        self.width, self.needs_text = config.width, is_contextual(config.encoder)
        structure = STRUCTURE_COLUMNS if config.structure or config.recall_width else PLAIN_COLUMNS
        self.columns = COLUMNS if config.window_width else structure

    def layer(self) -> nn.Module:
        """What passes messages. It is called as RelationalLayer is, `layers` times."""
        return RelationalLayer(self.config.width)

    def network(self) -> PosQAGN:
        return PosQAGN(self.config, WordTable.load(self.words), self.layer)

    def build(self) -> nn.Module:
        return ReadingScorer(self.config, self.network()) if self.config.window_width else super().build()

    def create(self, settings: Any) -> None:
        """Few users' records say what is stated, so a new model's reader starts as the bundled one, where that fits."""
        super().create(settings)
        if self.config.window_width == PRESETS["default"]["window_width"] and self.words == DEFAULT_WORDS:
            bundled = read_weights(BUNDLED / "default")
            self.module.load_state_dict({n: w for n, w in bundled.items() if n.startswith("reader.")}, strict=False)

    def restore(self, weights: dict[str, Tensor]) -> None:
        """`--init` may add a new reader to a model that has none."""
        if self.config.window_width and not any(name.startswith(("reader.", "arbiter.")) for name in weights):
            weights = {n: w for n, w in self.build().state_dict().items() if not n.startswith("network.")} | weights
        super().restore(weights)

    def encoder(self) -> Encoder | None:
        return self.contextual

    def ready(self, runtime: Runtime) -> None:
        self.precision = runtime.precision_for(wide=self.width >= _LEAST_WIDTH_FOR_BFLOAT16)
        # The module works the normalisers out, and so answering needn't wait most of a second for numba to load.
        self.columns = [name for name in self.columns if name != "node_normalisers"]
        super().ready(runtime)

    def examples(self, batch: Batch, refuse: Refuse, *, held_out: bool) -> Iterator[Columns]:
        for examples in super().examples(batch, refuse, held_out=held_out):
            yield Columns({name: examples[name] for name in _READERS_COLUMNS}) if self._reader_alone() else examples

    def prepare(self, train: "ColumnFile", held_out: "ColumnFile") -> None:
        if not self._reader_alone():
            super().prepare(train, held_out)
        elif not train.column("record_stated").any():
            raise ConfigError('only=reader: no record has "stated", from which the reader learns; mark some')

    def loss(self, examples: Columns) -> tuple[Tensor, Tensor]:
        if self._reader_alone():
            return self._statement_loss(examples)
        nll, hits = super().loss(examples)
        if self.config.window_width and self.module.training and not self.settings.only:
            nll = nll + self._statement_loss(examples)[0] if examples["record_stated"].any() else nll
        return nll, hits

    def finish(self, held_out: "ColumnFile") -> None:
        if not self._reader_alone():
            super().finish(held_out)

    def _reader_alone(self) -> bool:
        """Then the graph isn't run, and training is several times as fast."""
        return bool(self.config.window_width) and self.settings.only.startswith("reader")

    def _statement_loss(self, examples: Columns) -> tuple[Tensor, Tensor]:
        graphs = to_device({name: examples[name] for name in _READERS_COLUMNS}, self.runtime.device)
        nll, hits = statement_loss(graphs, self.module.read(graphs))
        return nll if examples["path_offsets"][-1] else nll.requires_grad_(), hits  # no window, so nothing to learn
