"""The pointer-generator decoder (See et al. 2017).

    P(w) = g P_vocabulary(w) + (1 - g) Σ_{i: w_i = w} a_i

Tensors are [records, answers, ...], so a record's references, candidates or beams share one copy of its context.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qagn.layers.dropout import Dropout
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
        same = (memory.words.unsqueeze(2) == memory.words.unsqueeze(1)).float()
        word = self._written_word(memory.words)
        # Each word is offered once: at its first place in the context, or else in the vocabulary.
        hashes = torch.cat([self.vocabulary.hashes[: self.written].expand(records, -1), memory.words], 1)
        absent = torch.ones_like(hashes[:, : self.written], dtype=torch.bool).scatter_(1, word, False)
        offered = (torch.cat([absent, same.tril(-1).sum(2) == 0], 1) & (hashes != 0)).unsqueeze(1)
        ends = (hashes == self.end).unsqueeze(1)

        state = self._begin(memory, beam)
        previous = hashes.new_full([records, beam], self.end)
        sources, tokens = torch.zeros_like(state.attention), hashes.new_zeros([records, beam, 0])
        total = F.pad(same.new_zeros([records, 1]), [0, beam - 1], value=-torch.inf)
        lengths, done = torch.zeros_like(total), torch.zeros_like(total, dtype=torch.bool)
        for step in range(most_tokens + 1):
            state = self._step(memory, state, self.vocabulary(previous), sources)
            generated, copying = self._distributions(memory, state.hidden, state.attention)
            also_generated = generated.gather(2, word.unsqueeze(1).expand(-1, beam, -1)) * (word > 0).unsqueeze(1)
            scores = (torch.cat([generated, copying * (state.attention @ same) + also_generated], 2) + 1e-12).log()
            closing = (torch.ones_like(done) if step == most_tokens else done).unsqueeze(2)
            allowed = offered & (~ends if step == 0 else ends | ~closing)
            scores = total.unsqueeze(2) + (scores * ~done.unsqueeze(2)).masked_fill(~allowed, -torch.inf)
            so_far = lengths + ~done
            best = (scores / so_far.pow(length_penalty).unsqueeze(2)).flatten(1).topk(beam)[1]
            parent, choice = best // scores.shape[2], best % scores.shape[2]

            total, lengths, previous = (
                scores.flatten(1).gather(1, best),
                so_far.gather(1, parent),
                hashes.gather(1, choice),
            )
            state = State(_of(state.hidden, parent), _of(state.cell, parent), _of(state.attention, parent))
            sources, done = self._sources(memory, state, previous), (previous == self.end) | total.isinf()
            token = torch.where(choice < self.written, choice, self.written + sources.argmax(2))
            tokens = torch.cat([_of(tokens, parent), token.masked_fill(done, 1).unsqueeze(2)], 2)
            if bool(done.all()):
                break
        return tokens, total

    def _begin(self, memory: Memory, answers: int) -> State:
        hidden, cell = self.start(memory.question).float().tanh().unsqueeze(1).expand(-1, answers, -1).chunk(2, 2)
        return State(hidden, cell, hidden.new_zeros([hidden.shape[0], answers, memory.words.shape[1]]))

    def _sources(self, memory: Memory, state: State, written: Tensor) -> Tensor:
        """Where the word just written was copied from, if it was: a distribution over its places in the context."""
        weights = state.attention * (memory.words.unsqueeze(1) == written.unsqueeze(2))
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
