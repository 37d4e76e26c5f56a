"""The graph model with its window reader, as hosts call it."""

import torch
from torch import Tensor

from qagn.layers.groups import Groups, grouped
from qagn.layers.layout import Layout, across_batch, level
from qagn.systems.candidates.scorer import Scorer, reached
from qagn.systems.graph.arbiter import Arbiter
from qagn.systems.graph.config import GraphConfig
from qagn.systems.graph.pos_qagn import PosQAGN
from qagn.systems.graph.reader import WindowReader


def paths_by_name(graphs: dict[str, Tensor]) -> Groups:
    entities = across_batch(graphs["path_entity"], level(graphs, "path", "path_entity"), graphs["name_offsets"])
    return grouped(entities, graphs["name_entity"].shape[0])


class ReadingScorer(Scorer):
    mixture: Tensor

    def __init__(self, config: GraphConfig, network: PosQAGN) -> None:
        super().__init__(network)
        sizes = {"vector_width": network.words.width, "width": config.window_width}
        self.reader = WindowReader(dropout=config.vector_dropout, **sizes)
        self.arbiter = Arbiter(state_width=network.state_width, wariness=config.wariness, **sizes)
        self.register_buffer("mixture", torch.ones(1))  # one over the temperature
        # With nothing about the subject to read, this share goes to all candidates alike, and none reaches 0.9.
        self.blind_doubt = 0.25
        # The reader learns chains mostly on invented pages, and on others those that it half believes are often false.
        # So a chain whose log-odds are under the first of these loses up to the second.
        self.sure_chain, self.chain_doubt = config.sure_chain, 2.5

    def read(self, graphs: dict[str, Tensor]) -> Tensor:
        """The log-odds that each path states the relation."""
        hashes = graphs["token_hashes"]
        if hashes.shape[0] == 0:
            return self.mixture.new_zeros([0])
        distinct, word = torch.unique(hashes[:, 0], return_inverse=True)
        one_of_each = torch.empty_like(distinct).scatter_(0, word, torch.arange(word.shape[0], device=word.device))
        hashes = hashes.index_select(0, one_of_each)
        vectors = self.network.words(torch.cat([hashes, graphs["relation_hashes"]]))[0]
        odds: Tensor = self.reader(graphs, vectors[hashes.shape[0] :], vectors[: hashes.shape[0]], hashes, word)
        return odds

    @torch.jit.export
    def explain(self, graphs: dict[str, Tensor], normalisers: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        return self._weigh(graphs, Layout(graphs), normalisers)[:3]

    @torch.jit.export
    def judge(
        self, graphs: dict[str, Tensor], normalisers: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        layout = Layout(graphs)
        log_probabilities, node_scores, attention, strongest, path_odds = self._weigh(graphs, layout, normalisers)
        bases = torch.maximum(reached(graphs, layout), (strongest > -torch.inf).to(torch.uint8) + (strongest > 0))
        return log_probabilities, node_scores, attention, layout.candidates.of(bases), path_odds

    def _weigh(
        self, graphs: dict[str, Tensor], layout: Layout, normalisers: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        paths = paths_by_name(graphs)
        scores, node_scores, attention, states, relation, lead = self.network.with_states(graphs, layout, normalisers)
        # The reader learns only from records that say what is stated, or `stated` would come to mean "likely".
        is_chain = graphs["path_windows"][:, 1] >= 0
        path_odds = self.read(graphs).detach()
        path_odds = path_odds - self.chain_doubt * ((self.sure_chain - path_odds) * 2).clamp(0, 1) * is_chain
        strongest = paths.max(path_odds, -torch.inf)
        direct = paths.max(path_odds.masked_fill(is_chain, -torch.inf), -torch.inf)
        stated = torch.stack([strongest, direct], 1)
        scores = self.arbiter(graphs, layout, scores.float(), stated, states, relation, lead) * self.mixture

        log_probabilities = layout.candidates.log_softmax(scores)
        blind = (graphs["record_home"] < 0) & (graphs["path_offsets"].diff() == 0)
        if bool(blind.any()):
            by_name = layout.names.spread(torch.stack([blind.float(), self.blind_doubt / layout.choices[:, 0]], 1))
            is_blind, even = layout.candidates.of(by_name[:, 0]) > 0, layout.candidates.of(by_name[:, 1])
            doubted = (log_probabilities.exp() * (1 - self.blind_doubt) + even).log()
            log_probabilities = torch.where(is_blind & ~log_probabilities.isinf(), doubted, log_probabilities)
        return log_probabilities, node_scores.float(), attention.float(), strongest, path_odds
