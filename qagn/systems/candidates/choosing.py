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
from qagn.records.rows import Answer, Evidence
from qagn.systems.candidates.evidence import drawing, evidence_spans, statement_spans
from qagn.systems.candidates.ranking import NO_SCORE, rank
from qagn.systems.candidates.scorer import BASES, bases_by_route
from qagn.systems.system import Exportable, Options, Runtime, System

_NO_CANDIDATES = RecordError("no_candidates", 'the record has no "candidates"; give at least one')
_TENSORS_PER_NODE = 40  # a generous count of the [nodes, width] tensors alive at once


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
            self.node_budget = min(max(nodes, 1024), 1 << 17)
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

    def _answers(self, batch: Batch, options: Options) -> Iterator[Answer | Refusal]:
        columns = batch.columns
        with inference():
            graphs = to_device(columns.arrays, self.device)
            scores, node_scores, attention, bases, path_odds = (o.cpu().numpy() for o in self.score(batch, graphs))
            seen = seen_in_training(self.module, graphs, self.columns)
        owner = np.repeat(np.arange(len(columns)), columns.sizes("node"))
        of_candidates = owner[columns["node_entity"] < columns.candidate_counts()[owner]]
        unmentioned = (np.bincount(of_candidates, minlength=len(columns)) == 0).tolist()
        homeless = (columns["record_home"] < 0).tolist()
        firsts = candidate_offsets(columns["name_offsets"]).tolist()
        # The documents are silent if the right candidate is one that they don't lead to.
        asker = np.repeat(np.arange(len(columns)), columns.candidate_counts())
        silence = np.bincount(asker, np.exp(scores) * (bases == 0), len(columns)).clip(max=1).round(6).tolist()

        rankings = zip(batch.records, rank(batch, scores, options.top_k), strict=True)
        for index, (record, (numbers, ranking)) in enumerate(rankings):
            if not (ranking and ranking[0].probability > 0):
                yield record.refuse(NO_SCORE if ranking else _NO_CANDIDATES)
                continue
            answer = Answer(ranking, seen[index], no_subject=homeless[index], no_candidate_mentioned=unmentioned[index])
            answer.basis, answer.silence = BASES[bases[firsts[index] + numbers[0]]], silence[index]
            answer.no_subject &= answer.basis == "guessed"  # a title may be all that names it
            if options.explain:
                spans = [] if answer.basis == "stated" else evidence_spans(columns, index, numbers[0], node_scores)
                if not spans and len(path_odds):
                    spans = statement_spans(columns, index, numbers[0], path_odds)
                answer.evidence = [Evidence.at(record, *span) for span in spans]
            if options.draw:
                nodes = slice(*columns["node_offsets"][index : index + 2])
                answer.graph = drawing(columns.slice(index, index + 1), attention[nodes])
            yield answer
