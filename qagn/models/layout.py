"""Who belongs to whom in a batch: the builder's indices, which count within a record, made to count across it."""

from torch import Tensor

from qagn.models.groups import Groups, grouped, runs


def level(graphs: dict[str, Tensor], name: str, column: str) -> Groups:
    """A level's rows, grouped by record."""
    return runs(graphs[name + "_offsets"], graphs[column].shape[0])


def across_batch(indices: Tensor, owners: Groups, target_offsets: Tensor) -> Tensor:
    return indices + owners.spread(target_offsets)


class Layout:
    def __init__(self, graphs: dict[str, Tensor]) -> None:
        self.nodes = level(graphs, "node", "node_entity")
        self.names = level(graphs, "name", "name_entity")
        self.mentions = grouped(
            across_batch(graphs["node_entity"], self.nodes, self.names.offsets), graphs["name_entity"].shape[0]
        )
        self.subjects = self.names.offsets[1:] - 1
        # One for each distinct candidate; zero for a repeated spelling, and for the subject's row.
        self.offered = graphs["name_leads"].float().unsqueeze(1)

    def candidate_mean(self, values: Tensor) -> Tensor:
        """[names, width] to [records, width]."""
        return self.names.sum(values * self.offered) / self.names.sum(self.offered).clamp(min=1)
