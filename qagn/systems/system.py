"""What every kind of model is. docs/extending.md shows how to add one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple

import msgspec
import torch
from torch import Tensor, nn

from qagn.corpus.facts import Fact
from qagn.corpus.index import Corpus
from qagn.encoders.static import DEFAULT_WORDS
from qagn.errors import ConfigError
from qagn.graph.batch import Batch
from qagn.graph.columns import Columns
from qagn.layers.dense import accelerate, has_bfloat16
from qagn.layers.devices import CPU
from qagn.layers.int16 import takes_int16
from qagn.layers.moving import move
from qagn.layers.scripting import script
from qagn.records.record import Refusal
from qagn.records.rows import Answer

if TYPE_CHECKING:  # h5py loads only for training
    from qagn.graph.column_file import ColumnFile

Size = Annotated[int, msgspec.Meta(gt=0)]
EvenSize = Annotated[int, msgspec.Meta(gt=0, multiple_of=2)]
Count = Annotated[int, msgspec.Meta(ge=0)]
Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]
Rate = Annotated[float, msgspec.Meta(ge=0)]
Refuse = Callable[[Refusal], None]

DEFINED: dict[str, type["System"]] = {}  # by kind, of the modules that have been imported


class Options(NamedTuple):
    """What the caller wants of each answer."""

    top_k: int = 5
    explain: bool = False
    guess: bool | None = None  # None guesses only among a record's own candidates
    min_probability: float = 0.0  # a pipeline applies this and `guess`, so no other system need
    draw: bool = False  # for the report


@dataclass(frozen=True, kw_only=True)
class Runtime:
    """Where a system runs, and what it may look things up in."""

    device: torch.device = CPU
    precision: str = "auto"
    threads: int = 1
    corpus: Corpus | None = None
    facts: Sequence[Fact] = ()

    def precision_for(self, *, wide: bool) -> str:
        """A narrow model's time goes on memory, and bfloat16 gains it nothing."""
        if self.precision != "auto":
            return self.precision
        return "bfloat16" if wide and has_bfloat16(self.device) else "float32"

    @property
    def takes_int16(self) -> bool:
        return takes_int16(self.precision, self.device)

    def with_fast_maps(self, module: Any, precision: str) -> Any:
        """The module on the device. An export's stays as it is."""
        accelerate(module, self.device, getattr(torch, precision))
        return move(module, self.device)


class System:
    """A kind of model. `class Mine(System, kind="mine")` gives it the name by which model folders know it."""

    class Config(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
        """A model's shape, which its folder keeps."""

    kind: ClassVar[str]
    needs_candidates = True  # if so, a pipeline gives a record that has none to the extractor
    searches_corpus = False  # if so, it finds its own supports and candidates, and a pipeline adds none
    gives_passages = False  # in place of answers
    tells_silence = True  # false where it can't tell that the documents give no answer, and so guesses by default
    needs_text = True  # false where the exported module takes only the builder's columns, as the simple hosts give
    columns: Sequence[str] = ()  # those of the builder that it reads
    chunk_scale = 1.0  # of the usual number of records at a time; a slow system takes fewer
    precision = "float32"
    adviser: Any = None  # where it has a language model: the Adviser that the extractor then consults

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind is not None:
            cls.kind, DEFINED[kind] = kind, cls

    def __init__(self, config: Any, words: Path = DEFAULT_WORDS) -> None:
        self.config, self.words = config, words

    def restore(self, weights: dict[str, Tensor]) -> None:
        """Become the model that a folder holds, on the CPU."""

    def ready(self, runtime: Runtime) -> None:
        """Called once, before `answer`."""

    def answer(self, batch: Batch, options: Options) -> Sequence[Answer | Refusal]:
        """One for each of `batch.records`, of which there is at least one. Several threads may call it at once."""
        raise NotImplementedError


class Trainable(System):
    """Training calls `create` or `restore`, `begin`, `examples`, `prepare`, `loss` and `finish`, in that order."""

    class Training(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
        epochs: Size = 6
        patience: Count = 3  # epochs without a better validation NLL; 0 keeps the last
        batch_size: Size = 64
        learning_rate: Rate = 4e-3
        decay: bool = True  # warm the rate up, then take it linearly to zero
        weight_decay: Rate = 0.05
        real_repeats: Size = 2  # how often an epoch shows a real question, where there are constructed ones too
        only: str = ""  # train only the parameters whose names hold this, such as "recall"
        bfloat16: bool = False  # mixed precision on a CPU that has it; a GPU that has it always uses it
        seed: Annotated[int, msgspec.Meta(ge=0, lt=2**31)] = 0

    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {}  # settings by name. With none, the kind names the defaults
    FIRST_RUN_SETTINGS: ClassVar[tuple[str, ...]] = ()  # those that --init can't change
    module: Any  # all that is learned; scripted once it is ready, where it can be

    def build(self) -> nn.Module:
        """A module of the config's shape, with random weights."""
        raise NotImplementedError

    def create(self, settings: Any) -> None:
        """Become a new model. It may fill in the config."""
        self.module = self.build()

    def restore(self, weights: dict[str, Tensor]) -> None:
        self.module = self.build().eval().requires_grad_(False)
        load_weights(self.module, weights)

    def ready(self, runtime: Runtime) -> None:
        self.module = runtime.with_fast_maps(self.module, self.precision)
        try:
            self.module = script(self.module)  # which frees the GIL
        except ConfigError:
            if type(self).__module__.startswith("qagn."):
                raise

    def takes_facts(self) -> bool:
        return False

    def files(self, settings: Any) -> list[str]:
        """Those that the settings name."""
        return []

    def begin(self, settings: Any, runtime: Runtime) -> None:
        self.settings, self.runtime = settings, runtime

    def examples(self, batch: Batch, refuse: Refuse, *, held_out: bool) -> Iterator[Columns]:
        """All that `loss` needs of `batch.records`. They wait in a scratch file, and come back shuffled."""
        raise NotImplementedError

    def prepare(self, train: "ColumnFile", held_out: "ColumnFile") -> None:
        """Take from the examples whatever is counted, and not learned by gradient."""

    def loss(self, examples: Columns) -> tuple[Tensor, Tensor]:
        """Each example's NLL, and whether it is right."""
        raise NotImplementedError

    def finish(self, held_out: "ColumnFile") -> None:
        """Calibrate."""


class Exportable(System):
    module: Any

    def exported(self) -> tuple[nn.Module, str]:
        """The module to script, and its tokenizer's description if it has one."""
        return self.module, ""

    def restore_export(self, module: Any, tokenizer: str) -> None:
        self.module = module

    def probe(self, batch: Batch) -> tuple[Columns, Tensor]:
        """Inputs of the module and probabilities that it gives, by which a host checks an export as it loads."""
        raise NotImplementedError


def load_weights(module: nn.Module, weights: dict[str, Tensor]) -> None:
    for name, buffer in module.named_buffers():
        if name in weights:  # tables of counts are as long as training made them
            buffer.resize_(weights[name].shape)
    module.load_state_dict(weights)
