"""The extractor's network: one distribution over everything that a window can answer."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qagn.layers.sequences import Sequences
from qagn.systems.extractor.roberta import Roberta

NONE, YES, NO = 0, 1, 2
SPECIAL = 3  # outcomes that are no span
LONGEST = 24  # tokens in an answer


class SpanNetwork(nn.Module):
    """P(span i..j) ∝ exp(start_i + end_j), and P(no answer) ∝ exp(start_0 + end_0), as the base model was trained.

    A polar question, one that takes yes or no, has those two outcomes in place of the spans.
    """

    def __init__(self, encoder: Roberta) -> None:
        super().__init__()
        self.encoder, self.longest = encoder, LONGEST
        self.polar = nn.Linear(2 * encoder.ends.in_features, SPECIAL)
        nn.init.zeros_(self.polar.weight)
        nn.init.zeros_(self.polar.bias)

    def forward(self, tokens: Tensor, lengths: Tensor, text_starts: Tensor, polar: Tensor) -> Tensor:
        """Log-probabilities, [windows, 3 + most tokens * 24]: none, yes, no, and then spans by first token and length.

        tokens: the windows end to end. lengths, text_starts (the first token after the question), polar: [windows].
        """
        sizes: list[int] = lengths.tolist()
        windows = Sequences(sizes, tokens.device)
        padded = windows.padded(self.encoder(tokens, windows))

        start, end = self.encoder.ends(padded).unbind(2)
        in_question = torch.arange(windows.longest, device=tokens.device) < text_starts.unsqueeze(1)
        outside = in_question | F.pad(windows.padding[:, 1:], [0, 1], value=1.0) | polar.unsqueeze(1)
        later_ends = F.pad(end.masked_fill(outside, -math.inf), [0, self.longest - 1], value=-math.inf)
        spans = start.masked_fill(outside, -math.inf).unsqueeze(2) + later_ends.unfold(1, self.longest, 1)

        question = torch.bmm((in_question / text_starts.unsqueeze(1)).unsqueeze(1), padded)[:, 0]
        verdicts = self.polar(torch.cat([padded[:, 0], question], 1))
        only_none = F.pad(start[:, :1] + end[:, :1], [0, 2], value=-math.inf)
        return torch.cat([torch.where(polar.unsqueeze(1), verdicts, only_none), spans.flatten(1)], 1).log_softmax(1)
