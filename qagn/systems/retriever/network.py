"""The network that scores a question's gathered passages together."""

import torch
from torch import Tensor, nn

from qagn.systems.retriever.graphs import GRAPH

_BYTE = 1 / 64  # csrc/retrieval_graph.h's unit
_ABSENT = -30.0


def _features(name: str) -> int:
    return int(GRAPH[name].shape[-1])


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, outputs))


class Round(nn.Module):
    """Revises each passage, given the current chance p_j that each other one is needed.

    From its neighbours:  max_j p_j relu(pair_ij + A h_j)
    From the question:    sum_q found_iq exp(-2 sum_{j != i} p_j found_jq) word_q, the words that only it would supply
    From all passages:    sum_j p_j A h_j
    """

    def __init__(self, width: int, pair_width: int, word_width: int) -> None:
        super().__init__()
        self.send = nn.Linear(width, pair_width)
        self.pair = nn.Linear(pair_width, pair_width, bias=False)
        self.update = _mlp(width + pair_width + 2 * word_width + 2, width, width)
        self.overview = nn.Linear(pair_width + word_width, width)
        self.norm = nn.LayerNorm(width)
        self.score = nn.Linear(width, 1)

    def forward(
        self, h: Tensor, logits: Tensor, pairs: Tensor, neighbours: Tensor, found: Tensor, nearby: Tensor, words: Tensor
    ) -> tuple[Tensor, Tensor]:
        """h: [questions, passages, width]. logits: [questions, passages, 1]. pairs: [neighbours, all passages,
        pair_width]. neighbours: [neighbours, all passages], rows among all passages. found and nearby: [questions,
        passages, words]. words: [questions, words, word_width].
        """
        questions, passages = h.shape[0], h.shape[1]
        p, sent = logits.sigmoid(), self.send(h)
        flat = neighbours.flatten()
        messages = torch.addmm(sent.flatten(0, 1).index_select(0, flat), pairs.flatten(0, 1), self.pair.weight).relu_()
        messages = messages * p.flatten(0, 1).index_select(0, flat)
        heard = messages.view(neighbours.shape[0], questions, passages, -1).amax(0)

        supplied = p * found
        total = supplied.sum(1, keepdim=True)
        lacking = torch.exp(2 * (supplied - total))
        only_found, only_nearby = (found * lacking) @ words, (nearby * lacking) @ words
        overview = self.overview(torch.cat([p.transpose(1, 2) @ sent, torch.exp(-2 * total) @ words], 2) / 2)

        update = self.update(torch.cat([h + overview, heard, only_found, only_nearby, p, logits.softmax(1)], 2))
        h = self.norm(h + update)
        return h, self.score(h)


class PassageNetwork(nn.Module):
    def __init__(self, *, width: int, pair_width: int, word_width: int, rounds: int, vocabulary: int) -> None:
        """Only the `vocabulary` commonest words have vectors. Otherwise it sees where words match, not which."""
        super().__init__()
        self.tokens = nn.Embedding(vocabulary, word_width, padding_idx=0)
        nn.init.normal_(self.tokens.weight, std=0.05)
        self.word = _mlp(_features("words") + 3 * word_width, 2 * word_width, word_width)
        self.passage = _mlp(_features("features") + (_features("matches") + 1) * word_width, width, width)
        self.pair = nn.Linear(_features("pairs"), pair_width)
        self.score = nn.Linear(width, 1)
        self.rounds = nn.ModuleList(Round(width, pair_width, word_width) for _ in range(rounds))
        self.token_dropout = nn.Dropout(0.3)
        self.byte, self.absent = _BYTE, _ABSENT  # TorchScript reads no globals

    def forward(self, graphs: dict[str, Tensor]) -> Tensor:
        """The logit that each passage is needed, after each round: [rounds + 1, questions, passages]."""
        passages, word_count = int(graphs["record_passage_count"].max()), max(int(graphs["record_word_count"].max()), 1)
        passages = max(passages, 1)
        features = graphs["record_features"][:, :passages] * self.byte
        matches = graphs["record_matches"][:, :passages, :word_count].permute(3, 0, 1, 2).contiguous() * self.byte
        word_features = graphs["record_words"][:, :word_count] * self.byte
        questions, device = features.shape[0], features.device

        question = self._embed(graphs["record_tokens"]).sum(1, keepdim=True).expand(-1, passages, -1) / 2
        word_tokens = self._embed(graphs["record_word_tokens"][:, :word_count]).flatten(2)
        words = self.word(torch.cat([word_features, word_tokens], 2))
        words = words * word_features[:, :, :1]  # by its weight, which is zero for padding
        matched = torch.cat((matches @ words).unbind(0), 2)
        h = self.passage(torch.cat([features, question, matched], 2))

        pairs = graphs["record_pairs"][:, :passages].permute(2, 0, 1, 3).flatten(1, 2)
        pairs = self.pair(pairs * self.byte).relu_()
        starts = torch.arange(questions, device=device).view(-1, 1, 1) * passages
        neighbours = (graphs["record_neighbours"][:, :passages] + starts).flatten(0, 1).T.contiguous()
        is_padding = (torch.arange(passages, device=device) >= graphs["record_passage_count"][:, None]).unsqueeze(2)

        logits = [(self.score(h) - 3).masked_fill(is_padding, self.absent)]
        for revise in self.rounds:
            h, revised = revise(h, logits[-1], pairs, neighbours, matches[0], matches[3], words)
            logits.append((revised - 3).masked_fill(is_padding, self.absent))
        return torch.stack(logits).squeeze(3)

    def _embed(self, tokens: Tensor) -> Tensor:
        return self.token_dropout(self.tokens(tokens.long().masked_fill(tokens >= self.tokens.num_embeddings, 1)))
