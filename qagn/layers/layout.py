"""Who belongs to whom in a batch: the builder's indices, which count within a record, made to count across it."""

import torch
from torch import Tensor

from qagn.layers.groups import Groups, grouped, runs


def level(graphs: dict[str, Tensor], name: str, column: str) -> Groups:
    """A level's rows, grouped by record."""
    return runs(graphs[name + "_offsets"], graphs[column].shape[0])


def across_batch(indices: Tensor, owners: Groups, target_offsets: Tensor) -> Tensor:
    return indices + owners.spread(target_offsets)


def subject_rows(name_offsets: Tensor) -> Tensor:
    """A record's names are its candidates and then its subject."""
    return name_offsets[1:] - 1


def candidate_mask(graphs: dict[str, Tensor]) -> Tensor:
    """[names], false for the subjects."""
    return torch.ones_like(graphs["name_entity"], dtype=torch.bool).index_fill_(
        0, subject_rows(graphs["name_offsets"]), False
    )


class Layout:
    def __init__(self, graphs: dict[str, Tensor]) -> None:
        self.nodes = level(graphs, "node", "node_entity")
        self.names = level(graphs, "name", "name_entity")
        self.mentions = grouped(
            across_batch(graphs["node_entity"], self.nodes, self.names.offsets), graphs["name_entity"].shape[0]
        )
        self.subjects = subject_rows(self.names.offsets)
        # One for each distinct candidate; zero for a repeated spelling, and for the subject's row.
        self.offered = graphs["name_leads"].float().unsqueeze(1)

    def candidate_mean(self, values: Tensor) -> Tensor:
        """[names, width] to [records, width]."""
        return self.names.sum(values * self.offered) / self.names.sum(self.offered).clamp(min=1)
