"""The baselines that the Pos-QAGN paper compares with."""

from typing import ClassVar

from torch import nn

from qagn.encoders.static import WordTable
from qagn.graph.builder import PLAIN_COLUMNS, Encoder
from qagn.systems.baselines.bidaf import BiDAF, SupportTokens
from qagn.systems.baselines.rules import Rule
from qagn.systems.candidates.system import CandidateSystem
from qagn.systems.system import EvenSize

_PLAINLY = {"weight_decay": 0, "real_repeats": 1, "calibrate": False}


class BiDAFSystem(CandidateSystem, kind="bidaf"):
    class Config(CandidateSystem.Config, frozen=True):
        width: EvenSize = 30

    # The paper's 2,500 steps of 16 are five epochs of its 7,891 questions.
    PRESETS: ClassVar = {"bidaf": _PLAINLY | {"epochs": 5, "batch_size": 16, "learning_rate": 2e-3, "decay": False}}
    columns, needs_text = PLAIN_COLUMNS, True

    def network(self) -> nn.Module:
        return BiDAF(self.config.width, WordTable.load(self.words))

    def encoder(self) -> Encoder:
        return SupportTokens()


class RuleSystem(CandidateSystem):
    columns, counts_constructed = PLAIN_COLUMNS, True

    def network(self) -> nn.Module:
        return Rule(self.kind)


for rule in ("random", "max-mention", "majority"):
    type(rule, (RuleSystem,), {"PRESETS": {rule: _PLAINLY | {"epochs": 1, "learning_rate": 0.05}}}, kind=rule)
