"""What the window reader learns from: records whose `stated` says whether the supports state the answer."""

import torch
import torch.nn.functional as F
from torch import Tensor

from qagn.layers.layout import across_batch, level
from qagn.systems.candidates.labels import STATED, UNKNOWN
from qagn.systems.graph.reading import paths_by_name


def statement_loss(graphs: dict[str, Tensor], path_odds: Tensor) -> tuple[Tensor, Tensor]:
    """Each record's NLL, and whether the reader has it right: some answer is stated, if any is, and no other name."""
    records, marks = level(graphs, "path", "path_entity"), graphs["record_stated"]
    entities = across_batch(graphs["path_entity"], records, graphs["name_offsets"])
    right = (graphs["name_correct"].index_select(0, entities) > 0) & (records.spread(marks) == STATED)
    # An answer that no path leads to teaches nothing.
    has_right = records.max(right.float(), 0.0) > 0
    answer = records.logsumexp(path_odds.masked_fill(~right, -1e4))
    wrong = F.softplus(paths_by_name(graphs).logsumexp(path_odds.masked_fill(right, -1e4)))
    nll = F.softplus(-answer) * has_right + level(graphs, "name", "name_entity").sum(wrong.unsqueeze(1))[:, 0]

    rival = records.max(path_odds.detach().masked_fill(right, -1e4), -1e4)
    return nll * (marks != UNKNOWN), torch.where(marks == STATED, answer.detach() > rival.clamp(min=0), rival < 0)
