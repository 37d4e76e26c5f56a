"""How a system answers if it chooses among a record's candidates, by its graph."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from qagn.errors import RecordError
from qagn.graph.batch import Batch
from qagn.graph.builder import NODE_BUDGET, STRUCTURE_COLUMNS, Encoder, with_graphs
from qagn.graph.columns import Columns, candidate_offsets
from qagn.layers.devices import CPU, to_device
from qagn.layers.fitted import seen_in_training
from qagn.layers.moving import move
from qagn.layers.scripting import inference
from qagn.records.record import Refusal
from qagn.records.rows import Answer
from qagn.systems.candidates.evidence import drawing, evidence
from qagn.systems.candidates.ranking import NO_SCORE, rank
from qagn.systems.candidates.scorer import BASES, bases_by_route
from qagn.systems.system import Exportable, Options, Runtime, System

_NO_CANDIDATES = RecordError("no_candidates", 'the record has no "candidates"; give at least one')
_TENSORS_PER_NODE = 40  # a generous count of the [nodes, width] tensors alive at once
MOST_NODES_ON_A_GPU = 1 << 17  # in a batch


class Choosing(Exportable):
    """Its module is a Scorer, unless it overrides `score`."""

    class Config(System.Config, frozen=True):
        coreference: bool = True

    needs_text = False
    columns: Sequence[str] = STRUCTURE_COLUMNS
    width = 32  # of a node's state
    device, node_budget = CPU, NODE_BUDGET

    def encoder(self) -> Encoder | None:
        """What makes the columns that the module needs beyond the builder's."""
        return None

    def ready(self, runtime: Runtime) -> None:
        self.module, self.device = move(self.module, runtime.device), runtime.device
        self.chunk_scale = 1 / 32 if self.needs_text else 1
        if self.device != CPU:  # what half the GPU's memory holds when each thread has a batch on it
            memory = torch.cuda.get_device_properties(self.device).total_memory
            nodes = memory // (2 * runtime.threads * _TENSORS_PER_NODE * 4 * self.width)
            self.node_budget = min(max(nodes, 1024), MOST_NODES_ON_A_GPU)
        super().ready(runtime)

    def built(self, batch: Batch) -> Iterator[Batch]:
        sizes: dict[str, Any] = {"coreference": self.config.coreference, "node_budget": self.node_budget}
        return with_graphs(batch, self.columns, encoder=self.encoder(), **sizes)

    def score(self, batch: Batch, graphs: dict[str, Tensor]) -> tuple[Tensor, ...]:
        """As Scorer.judge, which an export of format 1 lacks."""
        if hasattr(self.module, "judge"):
            return tuple(self.module.judge(graphs, graphs.get("node_normalisers")))
        explained = self.module.explain(graphs, graphs.get("node_normalisers"))
        return *explained, bases_by_route(graphs), torch.zeros(0)

    def probe(self, batch: Batch) -> tuple[Columns, Tensor]:
        (built,) = self.built(batch)
        with inference():
            probabilities = self.score(built, to_device(built.columns.arrays, CPU))[0].exp()
        return Columns({n: built.columns[n] for n in self.columns if n != "record_question"}), probabilities

    def answer(self, batch: Batch, options: Options) -> list[Answer | Refusal]:
        return [answer for built in self.built(batch) for answer in built.in_place(self._answers(built, options))]

    def _answers(self, batch: Batch, options: Options) -> list[Answer | Refusal]:
        """A step at a time for all the records: what is done for each in Python holds the GIL, and so caps a GPU."""
        if not batch.records:
            return []
        columns = batch.columns
        with inference():
            graphs = to_device(columns.arrays, self.device)
            scores, node_scores, attention, bases, path_odds = (o.cpu().numpy() for o in self.score(batch, graphs))
            seen = seen_in_training(self.module, graphs, self.columns)
        counts, numbers = columns.candidate_counts(), np.arange(len(columns))
        best, rankings = rank(batch, scores, options.top_k)
        best_bases = np.append(bases, 0)[candidate_offsets(columns["name_offsets"])[:-1] + best]
        # The documents are silent if the right candidate is one that they don't lead to.
        silences = np.bincount(numbers.repeat(counts), np.exp(scores) * (bases == 0), len(counts)).clip(max=1).round(6)
        homeless = (columns["record_home"] < 0) & (best_bases == 0)  # a title may be all that names the subject
        owner = numbers.repeat(columns.sizes("node"))
        unmentioned = np.bincount(owner[columns["node_entity"] < counts[owner]], minlength=len(counts)) == 0

        facts = (each.tolist() for each in (best_bases, silences, homeless, unmentioned))
        answers = [
            Answer(ranking, known, basis=BASES[basis], silence=silence, no_subject=lost, no_candidate_mentioned=absent)
            for ranking, known, basis, silence, lost, absent in zip(rankings, seen, *facts, strict=True)
        ]
        if options.explain:
            stated = best_bases == BASES.index("stated")
            for answer, found in zip(answers, evidence(batch, best, stated, node_scores, path_odds), strict=True):
                answer.evidence = found
        if options.draw:
            for index, answer in enumerate(answers):
                nodes = slice(*columns["node_offsets"][index : index + 2])
                answer.graph = drawing(columns.slice(index, index + 1), attention[nodes])
        return [
            answer if ranking and ranking[0].probability > 0 else record.refuse(NO_SCORE if ranking else _NO_CANDIDATES)
            for answer, ranking, record in zip(answers, rankings, batch.records, strict=True)
        ]
