"""The pointer-generator decoder (See et al. 2017).

    P(w) = g P_vocabulary(w) + (1 - g) Σ_{i: w_i = w} a_i

Tensors are [records, answers, ...], so a record's references, candidates or beams share one copy of its context.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qagn.layers.dropout import Dropout
from qagn.systems.generative.beams import Beams, extend
from qagn.systems.generative.excerpts import END
from qagn.systems.generative.vocabulary import Vocabulary


class Memory(NamedTuple):
    context: Tensor  # [records, n, width]
    words: Tensor  # [records, n], hashes; 0 is padding
    question: Tensor  # [records, width]


class State(NamedTuple):
    hidden: Tensor
    cell: Tensor
    attention: Tensor  # [records, answers, n]


class Offer(NamedTuple):
    """The words that a record can write, numbered: the vocabulary's, then any other at its first place."""

    hashes: Tensor  # [records, written + n]
    word: Tensor  # [records, 1, n], the number of the word at each place
    barred: Tensor  # [records, 1, written + n]: 0 for a word that it can copy or spell, and otherwise -2


class PointerGenerator(nn.Module):
    def __init__(self, vocabulary: Vocabulary, *, width: int, written: int, dropout: float) -> None:
        super().__init__()
        self.vocabulary, self.end = vocabulary, END
        self.start = nn.Linear(width, 2 * width)
        self.cell = nn.LSTMCell(vocabulary.embedding.embedding_dim + 2 * width, width)
        self.query = nn.Linear(width, width + 1)
        self.mix, self.switch = nn.Linear(2 * width, width), nn.Linear(width, 1)
        self.output, self.dropout = nn.Linear(width, written), Dropout(dropout)
        self.written = written

    def forward(self, memory: Memory, answers: Tensor) -> Tensor:
        """The log-probability of each of [records, answers, tokens] hashes' answers, which zeros fill out."""
        answers = answers[:, :, : max(int((answers != 0).sum(2).max()), 1)]
        previous = F.pad(answers[:, :, :-1], [1, 0], value=float(self.end))
        state, embedded = self._begin(memory, answers.shape[1]), self.vocabulary(previous).unbind(2)
        hiddens, attentions = [], []
        for step in range(answers.shape[2]):
            state = self._step(memory, state, embedded[step], self._sources(memory, state, previous[:, :, step]))
            hiddens.append(state.hidden)
            attentions.append(state.attention)
        attention = torch.stack(attentions, 2).flatten(1, 2)
        generated, copying = self._distributions(memory, torch.stack(hiddens, 2).flatten(1, 2), attention)

        targets = answers.flatten(1).unsqueeze(2)
        in_context = memory.words.unsqueeze(1) == targets
        word = self._written_word(targets)
        # A word outside the vocabulary is copied if it can be, and is otherwise "unknown".
        from_vocabulary = generated.gather(2, word) * ((word > 0) | ~in_context.any(2, keepdim=True))
        probability = from_vocabulary + copying * (attention * in_context).sum(2, keepdim=True)
        return ((probability + 1e-12).log() * (targets != 0)).view_as(answers).sum(2)

    def search(self, memory: Memory, beam: int, most_tokens: int, length_penalty: float) -> tuple[Tensor, Tensor]:
        """Beam search, which is greedy at a beam of 1. Returns [records, beam, steps] tokens and their log-probability.

        A token is a word's number, or else `written` plus the place in the context that it was copied from. END and
        all after it are 1. The best answer, by log-probability over length to the power of the penalty, is first.
        """
        records = memory.words.shape[0]
        answers = memory.words.new_ones([records, beam, most_tokens + 1])
        totals = memory.context.new_full([records, beam], -torch.inf, dtype=torch.float32)
        live, offer, state = torch.arange(records, device=totals.device), self._offer(memory), self._begin(memory, 1)
        previous = memory.words.new_full([records, 1], self.end)
        sources, tokens = torch.zeros_like(state.attention), answers[:, :1, :0]
        beams = Beams(totals.new_zeros([records, 1]), totals.new_zeros([records, 1]), previous != self.end)
        for step in range(most_tokens + 1):
            state = self._step(memory, state, self.vocabulary(previous), sources)
            probability, words = self._likeliest(memory, offer, state, beam, step > 0, step == most_tokens)
            beams, chosen = extend(beams, probability, words, beam, length_penalty)
            parent, word = chosen // words.shape[2], words.flatten(1).gather(1, chosen)
            if beam > 1:
                state = State(_of(state.hidden, parent), _of(state.cell, parent), _of(state.attention, parent))
                tokens = _of(tokens, parent)
            previous = offer.hashes.gather(1, word)
            sources = self._sources(memory, state, previous)
            share, place = sources.max(2)
            token = torch.where(share > 0, self.written + place, word).masked_fill(beams.done, 1)
            tokens = torch.cat([tokens, token.unsqueeze(2)], 2)

            # A record leaves the batch once all its answers have ended. Most do long before the last.
            going = (~beams.done.all(1)).nonzero()[:, 0]
            if going.shape[0] < live.shape[0]:
                answers[live, : tokens.shape[1], : step + 1], totals[live, : tokens.shape[1]] = tokens, beams.total
                if going.shape[0] == 0:
                    break
                memory, offer = Memory(*_rows(memory, going)), Offer(*_rows(offer, going))
                state, beams = State(*_rows(state, going)), Beams(*_rows(beams, going))
                previous, sources, tokens = _rows((previous, sources, tokens), going)
                live = live[going]
        return answers, totals

    def _offer(self, memory: Memory) -> Offer:
        ordered, places = memory.words.sort(stable=True, dim=1)
        first = places.gather(1, torch.searchsorted(ordered, memory.words))
        word = self._written_word(memory.words)
        word = torch.where(word > 0, word, self.written + first)
        hashes = torch.cat([self.vocabulary.hashes[: self.written].expand(word.shape[0], -1), memory.words], 1)
        barred = hashes.new_full(hashes.shape, -2, dtype=torch.float32)
        barred[:, 1 : self.vocabulary.spelled] = 0
        barred.scatter_(1, word, (memory.words == 0) * -2.0)
        return Offer(hashes, word.unsqueeze(1), barred.unsqueeze(1))

    def _likeliest(
        self, memory: Memory, offer: Offer, state: State, count: int, may_end: bool, must_end: bool
    ) -> tuple[Tensor, Tensor]:
        """Each answer's likeliest next words, [records, answers, count]: their probabilities and numbers."""
        generated, copying = self._distributions(memory, state.hidden, state.attention)
        probability = F.pad(generated, [0, memory.words.shape[1]]).add_(offer.barred)
        probability.scatter_add_(2, offer.word.expand_as(state.attention), copying * state.attention)
        if must_end:
            return probability[:, :, 1:2], torch.ones_like(copying, dtype=torch.int64)
        if not may_end:
            probability[:, :, 1] = -1
        best, words = probability.topk(min(count, probability.shape[2]))
        return best, words

    def _begin(self, memory: Memory, answers: int) -> State:
        hidden, cell = self.start(memory.question).float().tanh().unsqueeze(1).expand(-1, answers, -1).chunk(2, 2)
        return State(hidden, cell, hidden.new_zeros([hidden.shape[0], answers, memory.words.shape[1]]))

    def _sources(self, memory: Memory, state: State, written: Tensor) -> Tensor:
        """Where the word just written was copied from, if it was: a distribution over its places, none of them 0."""
        weights = (state.attention + 1e-30) * (memory.words.unsqueeze(1) == written.unsqueeze(2))
        return weights / (weights.sum(2, keepdim=True) + 1e-9)

    def _step(self, memory: Memory, state: State, embedded: Tensor, sources: Tensor) -> State:
        """s_t = LSTM([x_t; a_{t-1}], s_{t-1}). x_t includes the copied token's encoding, and a_t favours the next."""
        attended, copied = (torch.cat([state.attention, sources], 1) @ memory.context).chunk(2, 1)
        inputs = torch.cat([embedded, attended, copied], 2)
        hidden, cell = self.cell(inputs.flatten(0, 1), (state.hidden.flatten(0, 1), state.cell.flatten(0, 1)))
        query = self.query(hidden).unflatten(0, inputs.shape[:2])
        logits = (query[:, :, 1:] @ memory.context.transpose(1, 2)).float()
        logits = logits + F.pad(sources, [1, -1]) * 4 * (1 + query[:, :, :1])
        attention = logits.masked_fill(memory.words.unsqueeze(1) == 0, -torch.inf).softmax(2)
        return State(hidden.view_as(state.hidden), cell.view_as(state.cell), attention)

    def _distributions(self, memory: Memory, hidden: Tensor, attention: Tensor) -> tuple[Tensor, Tensor]:
        """g P_vocabulary, and 1 - g."""
        mixed = self.dropout(self.mix(torch.cat([hidden, attention @ memory.context], 2)).tanh())
        switch = self.switch(mixed).float()
        return switch.sigmoid() * self.output(mixed).float().softmax(2), (-switch).sigmoid()

    def _written_word(self, hashes: Tensor) -> Tensor:
        word = self.vocabulary.look_up(hashes)
        return word * (word < self.written)


def _of(values: Tensor, beams: Tensor) -> Tensor:
    return values.gather(1, beams.unsqueeze(2).expand(-1, -1, values.shape[2]))


def _rows(tensors: tuple[Tensor, Tensor, Tensor], rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    return tensors[0].index_select(0, rows), tensors[1].index_select(0, rows), tensors[2].index_select(0, rows)
