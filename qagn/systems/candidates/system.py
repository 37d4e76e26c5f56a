"""A network that scores a graph's names, with all that trains it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from qagn.graph.batch import Batch
from qagn.graph.columns import Columns
from qagn.layers.devices import to_device
from qagn.layers.statistics import AnswerStatistics
from qagn.systems.candidates.choosing import Choosing
from qagn.systems.candidates.counting import add_counts, own_counts
from qagn.systems.candidates.labels import LABEL_COLUMNS, Labels, fit_mixture, labelled
from qagn.systems.candidates.scorer import Scorer
from qagn.systems.system import Refuse, Trainable

if TYPE_CHECKING:
    from qagn.graph.column_file import ColumnFile


class CandidateSystem(Choosing, Trainable):
    class Training(Trainable.Training, frozen=True):
        paper_filter: bool = False  # leave out training graphs of over 500 nodes, or with no node for the answer
        calibrate: bool = True  # fit the network's `mixture` on the validation questions

    counts_constructed = False  # whether, with no facts given, a constructed question is counted as its fact

    def network(self) -> nn.Module:
        """Its forward(graphs, layout, normalisers) gives each name's score, each node's, and each node's attention.

        A buffer `mixture`, if it has one, holds weights of the parts of a name's score.
        """
        raise NotImplementedError

    def build(self) -> nn.Module:
        return Scorer(self.network())

    def takes_facts(self) -> bool:
        return bool(self._statistics())

    def examples(self, batch: Batch, refuse: Refuse, *, held_out: bool) -> Iterator[Columns]:
        for built in self.built(batch):
            for refusal in built.refusals:
                refuse(refusal)
            yield labelled(built, refuse, paper_filter=self.settings.paper_filter and not held_out)

    def prepare(self, train: "ColumnFile", held_out: "ColumnFile") -> None:
        facts = self.runtime.facts
        for statistics in self._statistics():
            add_counts(statistics, train.blocks(), facts, constructed=self.counts_constructed and not facts)
        self.module.remember(train)
        self.module.remember(held_out)  # they choose the epoch and the calibration
        # Only recall is told which questions are constructed, and so nothing is where it stays as it is.
        self._any_real = not train.column("record_constructed").all() and self.settings.only in "network.recall"

    def loss(self, examples: Columns) -> tuple[Tensor, Tensor]:
        scores, labels = self._log_probabilities(examples), Labels(examples, self.runtime.device)
        return labels.nll(scores), labels.hits(scores.detach())

    def finish(self, held_out: "ColumnFile") -> None:
        """Fit the weights of the network's parts. Their sum acts as the temperature."""
        mixture = getattr(self.module, "mixture", getattr(self.module.network, "mixture", None))
        if not self.settings.calibrate or mixture is None:
            return
        measured = []
        with torch.no_grad():
            for examples in held_out.blocks():
                parts = []
                for alone in torch.eye(len(mixture)):
                    mixture.copy_(alone)
                    parts.append(self._log_probabilities(examples))
                measured.append((Labels(examples, self.runtime.device), torch.stack(parts, 1)))
        mixture.copy_(fit_mixture(measured))

    def _statistics(self) -> list[AnswerStatistics]:
        return [module for module in self.module.modules() if isinstance(module, AnswerStatistics)]

    def _log_probabilities(self, examples: Columns) -> Tensor:
        """Out of training, the model is given just what it would be in prediction."""
        columns = {name: values for name, values in examples.arrays.items() if name not in LABEL_COLUMNS}
        constructed = examples["record_constructed"]
        if self.module.training:
            # Constructed questions are told apart only from real ones. Alone, they are what the model must answer.
            columns |= {"name_own_counts": own_counts(examples), "record_constructed": constructed * self._any_real}
        elif self.runtime.facts:  # a new question's fact wouldn't be among the statistics
            columns["name_own_counts"] = (
                own_counts(examples) * np.repeat(constructed, examples.sizes("name"))[:, None, None]
            )
        tensors = to_device(columns, self.runtime.device)
        log_probabilities: Tensor = self.module(tensors, tensors["node_normalisers"])
        return log_probabilities
