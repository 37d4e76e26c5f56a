"""The module of `accurate`: a graph model picks the evidence, and a pretrained T5 scores the candidates by it."""

import torch
from torch import Tensor, nn

from qagn.layers.groups import grouped
from qagn.layers.layout import Layout, across_batch, candidate_mask, level
from qagn.layers.t5 import T5
from qagn.systems.candidates.scorer import Scorer


class Reranker(nn.Module):
    """A host selects, tokenises, and rescores."""

    mixture: Tensor

    def __init__(self, graph: Scorer, language_model: T5, weights: list[float]) -> None:
        super().__init__()
        self.graph, self.language_model = graph, language_model
        self.register_buffer("mixture", torch.tensor(weights))

    @torch.jit.export
    def select(
        self, graphs: dict[str, Tensor], normalisers: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """As Scorer.explain, and how much each support is worth reading."""
        log_probabilities, node_scores, attention = self.graph.explain(graphs, normalisers)
        return log_probabilities, node_scores, attention, self._worth(graphs, log_probabilities, node_scores)

    @torch.jit.export
    def judge_and_select(
        self, graphs: dict[str, Tensor], normalisers: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:
        """As Scorer.judge, and how much each support is worth reading."""
        log_probabilities, node_scores, attention, bases, path_odds = self.graph.judge(graphs, normalisers)
        worth = self._worth(graphs, log_probabilities, node_scores)
        return log_probabilities, node_scores, attention, bases, path_odds, worth

    def _worth(self, graphs: dict[str, Tensor], log_probabilities: Tensor, node_scores: Tensor) -> Tensor:
        layout, supports = Layout(graphs), level(graphs, "support", "support_parent")
        by_name = torch.zeros_like(layout.offered[:, 0]).masked_scatter(
            candidate_mask(graphs), (log_probabilities / 2).exp()
        )
        entities = grouped(across_batch(graphs["name_entity"], layout.names, layout.names.offsets), by_name.shape[0])
        # Each likely candidate shares itself out among its mentions.
        shares = (
            layout.mentions.spread(entities.sum(by_name.unsqueeze(1))[:, 0])
            * layout.mentions.log_softmax(node_scores).exp()
        )
        documents = grouped(
            across_batch(graphs["node_document"], layout.nodes, supports.offsets), supports.ids.shape[0]
        )
        is_home = supports.order - supports.spread(supports.offsets) == supports.spread(graphs["record_home"])
        linked = graphs["support_parent"] == supports.spread(graphs["record_home"])
        return documents.sum(shares.unsqueeze(1))[:, 0] * (1 + linked.float()) + 1000 * is_home

    @torch.jit.export
    def rescore(
        self, log_probabilities: Tensor, read: Tensor, prompt: Tensor, answers: Tensor, lengths: Tensor
    ) -> Tensor:
        """One record's final log-probabilities. `read` indexes the candidates whose tokens are in `answers`."""
        answer_lengths: list[int] = lengths.tolist()
        scores = self.language_model(prompt, [prompt.shape[0]], answers, [answer_lengths], 0)[0]
        return self.mix(log_probabilities, read, scores)

    @torch.jit.export
    def mix(self, log_probabilities: Tensor, read: Tensor, scores: Tensor) -> Tensor:
        """The candidates that weren't read are taken to read as badly as the worst of those that were."""
        reading = scores.min().repeat(log_probabilities.shape[0]).index_copy(0, read, scores)
        return (self.mixture[0] * log_probabilities + self.mixture[1] * reading).log_softmax(0)

    @torch.jit.export
    def seen(self, record_fingerprint: Tensor, record_question: Tensor | None = None) -> Tensor:
        return self.graph.seen(record_fingerprint, record_question)
