"""What a module remembers of the questions that it was fitted on."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn

from qagn.layers.lookup import find

if TYPE_CHECKING:
    from qagn.graph.column_file import ColumnFile


class Fitted(nn.Module):
    fingerprints: Tensor  # sorted, as are the next
    questions: Tensor  # one whose relation wasn't kept stands here as its fingerprint

    def __init__(self) -> None:
        super().__init__()
        for name in ("fingerprints", "questions"):
            self.register_buffer(name, torch.zeros(1, dtype=torch.int64))

    def remember(self, examples: "ColumnFile") -> None:
        """Constructed questions aren't kept."""
        real = examples.column("record_constructed") == 0
        for name, column in (("fingerprints", "record_fingerprint"), ("questions", "record_question")):
            setattr(
                self, name, torch.from_numpy(np.union1d(getattr(self, name).numpy(), examples.column(column)[real]))
            )

    @torch.jit.export
    def seen(self, record_fingerprint: Tensor, record_question: Tensor | None = None) -> Tensor:
        """Whether it was fitted on each question. Without `record_question`, on one like it of any relation."""
        if record_question is None:
            return find(self.fingerprints, record_fingerprint)[1]
        return find(self.questions, record_question)[1] | find(self.questions, record_fingerprint)[1]


def seen_in_training(module: Any, graphs: dict[str, Tensor], read: Collection[str]) -> list[bool]:
    """`read` names the columns that the module takes."""
    keys = [graphs[name] for name in ("record_fingerprint", "record_question") if name in read]
    return list(module.seen(*keys).tolist())
