"""The window reader: whether the text states the relation, of the subject and a candidate.

A window is encoded once, whatever the relation, and then matched with each hop that the relation may name. A path of
windows states the relation if each of them states its hop:

    log P(path) = max over readings of   log P(first hop) + Σ log P(lies within) + log P(last hop) + log P(reading)
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qagn import _core
from qagn.layers.dropout import Dropout
from qagn.layers.groups import runs_of
from qagn.layers.layout import level
from qagn.layers.names import padded, unit
from qagn.layers.recurrence import Recurrence, Steps

_ENDINGS = 512  # hashed last two letters, which tell "follows" from "followed" where vectors hardly do
_HEADS = 2


class Words(nn.Module):
    """A word's static vector, made narrow, with its ending."""

    def __init__(self, vector_width: int, width: int) -> None:
        super().__init__()
        self.vectors = nn.Linear(vector_width, width)
        self.endings = nn.Parameter(torch.zeros(_ENDINGS, width))

    def forward(self, vectors: Tensor, hashes: Tensor) -> Tensor:
        return self.vectors(vectors) + F.embedding(hashes[:, 3] & (self.endings.shape[0] - 1), self.endings)


class WindowEncoder(nn.Module):
    """Reads outwards from the target, so that a token's state knows what lies between the two.

    The states choose the words that govern the target. Those are summed as the pretrained vectors that they are, and so
    can be compared with a relation that training never saw.
    """

    def __init__(self, vector_width: int, width: int) -> None:
        super().__init__()
        state = 3 * width // 4
        self.words = Words(vector_width, width // 2)
        self.gates = nn.Linear(width // 2, 2 * state, bias=False)
        self.kinds = nn.Parameter(torch.randn(2 * _core.TOKEN_KINDS, 2 * state) * 0.5)  # on the left, then the right
        self.recurrence = Recurrence(state)
        self.attention = nn.Linear(state, _HEADS, bias=False)
        self.output = nn.Linear(3 * state + _HEADS * vector_width, width)

    def forward(
        self, graphs: dict[str, Tensor], vectors: Tensor, hashes: Tensor, word: Tensor
    ) -> tuple[Tensor, Tensor]:
        """vectors and hashes: of the distinct words. word: [tokens], each one's among those.

        Returns [windows, width], and the governing words as unit vectors, [windows, heads, vector width].
        """
        lengths = graphs["window_lengths"]
        sides, windows = runs_of(lengths.flatten(), word.shape[0]), runs_of(lengths.sum(1), word.shape[0])
        steps = Steps(sides)
        kind = graphs["token_kind"] + (sides.ids & 1) * (self.kinds.shape[0] // 2)
        table = torch.cat([self.gates(self.words(vectors, hashes)).float(), self.kinds])
        entries = torch.stack([word, kind + vectors.shape[0]], 1).index_select(0, steps.rows)
        states = self.recurrence(F.embedding_bag(entries, table, mode="sum"), steps)

        scores = self.attention(states).float().index_select(0, steps.places).clamp(-20, 20).exp()
        weights = (scores / windows.spread(windows.sum(scores))).t().contiguous()
        governing = [windows.sum_of(vectors, word, weights[head]) for head in range(weights.shape[0])]
        ends = states.index_select(0, steps.places.index_select(0, sides.offsets[1:] - 1)).view(lengths.shape[0], -1)
        summary = torch.cat([ends, windows.sum_of(states, steps.places, weights[0])] + governing, 1)  # noqa: RUF005
        return self.output(summary).relu(), unit(torch.stack(governing, 1))


class HopEncoder(nn.Module):
    """A hop is some of the relation's words. One with no words stands for lying within a place."""

    def __init__(self, vector_width: int, width: int) -> None:
        super().__init__()
        self.words = Words(vector_width, width)
        self.importance = nn.Linear(width, 1)
        self.hidden = nn.Linear(3 * width, width)
        self.output = nn.Linear(width, width)

    def forward(self, graphs: dict[str, Tensor], vectors: Tensor) -> tuple[Tensor, Tensor]:
        """vectors: of the relations' words. Returns [records, hops, width], and unit vectors of their words."""
        relations = level(graphs, "relation", "relation_hashes")
        longest = max(int(relations.sizes.max()), 1)
        words = padded(self.words(vectors, graphs["relation_hashes"]).float(), relations, longest)
        places = torch.arange(longest, device=vectors.device)
        shifted = graphs["record_readings"].unsqueeze(2) >> places
        has, last = (shifted & 1).float(), (shifted == 1).float()
        weights = has * self.importance(words).float().sigmoid().transpose(1, 2)
        weights = weights / (weights.sum(2, keepdim=True) + 1e-6)
        parts = [weights @ words, has @ words.relu() * has.sum(2, keepdim=True).clamp(min=1).rsqrt(), last @ words]
        hops = self.output(self.hidden(torch.cat(parts, 2)).relu())
        return hops, unit(weights @ padded(vectors, relations, longest))


class WindowReader(nn.Module):
    def __init__(self, *, vector_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.windows, self.hops = WindowEncoder(vector_width, width), HopEncoder(vector_width, width)
        self.of_window, self.of_hop = nn.Linear(width, width), nn.Linear(width, width, bias=False)
        self.of_both = nn.Linear(width + 2 * _HEADS, width, bias=False)
        self.match = nn.Sequential(nn.ReLU(), nn.Linear(width, width // 2), nn.ReLU(), nn.Linear(width // 2, 1))
        self.reading = nn.Linear(2 * width, 1)
        self.inherited = nn.Linear(width, 1)  # whether what holds of a place holds of all within it, as `country` does
        self.dropout = Dropout(dropout)

    def forward(
        self, graphs: dict[str, Tensor], relation_vectors: Tensor, vectors: Tensor, hashes: Tensor, word: Tensor
    ) -> Tensor:
        """The log-odds that each path states the relation. The last three are as WindowEncoder takes them."""
        windows, governing = self.windows(graphs, self.dropout(vectors), hashes, word)
        hops, hop_words = self.hops(graphs, self.dropout(relation_vectors))
        hops, hop_words = _by_place(hops), _by_place(hop_words)

        # A window that ends a path is matched with each reading's last hop, and any other with its first.
        place = level(graphs, "window", "window_last").ids * 2 + graphs["window_last"]
        similarity = torch.bmm(hop_words.index_select(0, place), governing.transpose(1, 2)).float() * 4
        windows = windows.unsqueeze(1)
        both = torch.cat([windows * hops.index_select(0, place), similarity, similarity.relu().square() / 2], 2)
        hidden = self.of_both(both) + self.of_window(windows) + self.of_hop(hops).index_select(0, place)
        stated = F.logsigmoid(self.match(hidden)[:, :, 0].float())
        return _odds(self._along_paths(graphs, stated, hops[0::2], hops[1::2]))

    def _along_paths(self, graphs: dict[str, Tensor], stated: Tensor, firsts: Tensor, lasts: Tensor) -> Tensor:
        """stated: [windows, readings], log-probabilities. firsts and lasts: [records, readings, width]."""
        paths, own = level(graphs, "path", "path_entity"), graphs["path_windows"]
        rows = own.clamp(min=0) + paths.spread(graphs["window_offsets"]).unsqueeze(1)
        lengths = (own >= 0).sum(1, keepdim=True)
        first, last = stated.index_select(0, rows[:, 0]), stated.index_select(0, rows.gather(1, lengths - 1)[:, 0])
        within = (stated[:, 0][rows[:, 1:-1]] * (own[:, 2:] >= 0)).sum(1, keepdim=True)

        prior = F.logsigmoid(self.reading(torch.cat([firsts, lasts], 2))[:, :, 0].float() + 3)
        prior = prior.masked_fill(graphs["record_readings"][:, 1::2] == 0, -50.0)
        inherited = F.logsigmoid(self.inherited(lasts)[:, :, 0].float())
        # The first reading has no first hop of its own, so there the subject itself lies within the next source.
        by_place = (lengths > 2) | (torch.arange(stated.shape[1], device=own.device) == 0)
        chained = first + within + last + paths.spread(prior) + paths.spread(inherited) * by_place
        return torch.where(lengths[:, 0] == 1, last[:, 0], chained.amax(1))


def _by_place(hops: Tensor) -> Tensor:
    """[records, 2 * readings, width] to [2 * records, readings, width]: a record's first hops, then its last."""
    return hops.unflatten(1, [-1, 2]).transpose(1, 2).flatten(0, 1)


def _odds(log_probabilities: Tensor) -> Tensor:
    return log_probabilities - (1e-6 - log_probabilities.expm1()).log()
