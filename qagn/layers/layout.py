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


class Candidates:
    """The names of a batch, of which all but each record's last are candidates."""

    def __init__(self, graphs: dict[str, Tensor]) -> None:
        self.names = level(graphs, "name", "name_entity")
        self.entities = across_batch(graphs["name_entity"], self.names, self.names.offsets)  # a name's first spelling
        self.mask = candidate_mask(graphs)
        self.leads = graphs["name_leads"].to(torch.bool)  # one for each distinct candidate
        self._own_entities = self.entities.masked_select(self.mask)

    def of(self, by_entity: Tensor) -> Tensor:
        """[names] to [candidates]: each has the value of its first spelling."""
        return by_entity.index_select(0, self._own_entities)

    def log_softmax(self, scores: Tensor) -> Tensor:
        """A score for each name, to a log-probability for each candidate.

        Where several candidates spell one name, the tidiest takes its whole probability and the others get none.
        """
        scores = scores.float().index_select(0, self.entities).masked_fill_(~self.leads, -torch.inf)
        return self.names.log_softmax(scores).masked_select(self.mask)


class Layout:
    def __init__(self, graphs: dict[str, Tensor]) -> None:
        self.candidates = Candidates(graphs)
        self.names = self.candidates.names
        self.nodes = level(graphs, "node", "node_entity")
        self.supports = level(graphs, "support", "support_parent")
        # The nodes by name, and by support.
        entities = across_batch(graphs["node_entity"], self.nodes, self.names.offsets)
        self.mentions = grouped(entities, self.names.ids.shape[0])
        documents = across_batch(graphs["node_document"], self.nodes, self.supports.offsets)
        self.documents = grouped(documents, self.supports.ids.shape[0], consecutive=True)
        self.subjects = subject_rows(self.names.offsets)
        # One for each distinct candidate; zero for a repeated spelling, and for the subject's row.
        self.offered = self.candidates.leads.float().unsqueeze(1)
        self.choices = self.names.sum(self.offered).clamp_(min=1.0)  # [records, 1]

    def candidate_mean(self, values: Tensor) -> Tensor:
        """[names, width] to [records, width]."""
        return self.names.sum(values * self.offered) / self.choices


def rows_of(graphs: dict[str, Tensor], name: str, records: Tensor) -> tuple[Tensor, Tensor]:
    """These records' rows at a level, as [records, most rows], and which are real. The padding is row 0."""
    offsets = graphs[name + "_offsets"]
    starts, stops = offsets.index_select(0, records), offsets.index_select(0, records + 1)
    rows = starts.unsqueeze(1) + torch.arange(int((stops - starts).max()), device=offsets.device)
    mask = rows < stops.unsqueeze(1)
    return rows * mask, mask
