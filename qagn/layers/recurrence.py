"""A gated recurrence over many short sequences, with no padding."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qagn.layers.groups import Groups


class Steps:
    """Rows of sequences, reordered by time step and then longest sequence first, so that a step's rows are a run."""

    def __init__(self, sequences: Groups) -> None:
        lengths = sequences.sizes
        rank = torch.empty_like(lengths).index_copy_(
            0, lengths.argsort(stable=True, descending=True), torch.arange(lengths.shape[0], device=lengths.device)
        )
        sizes = torch.bincount(lengths).flip(0).cumsum(0).flip(0)[1:]  # how many sequences reach each step
        step = sequences.order - sequences.spread(sequences.offsets)
        self.sizes: list[int] = sizes.tolist()
        self.places = F.pad(sizes.cumsum(0), [1, 0]).index_select(0, step) + sequences.spread(rank)  # of each row
        self.rows = torch.empty_like(step).index_copy_(0, self.places, sequences.order)  # at each place


class Recurrence(nn.Module):
    """h_t = (1 - z_t) h_{t-1} + z_t (2 c_t - 1), where [z_t, c_t] = sigmoid(x_t + U h_{t-1}) and h_0 = 0.

    It is a GRU with no reset gate. The caller maps the inputs, and so can do that once for each distinct word.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(width, 2 * width) * width**-0.5)

    def forward(self, inputs: Tensor, steps: Steps) -> Tensor:
        """[places, 2 * width] to [places, width]."""
        h = inputs.new_zeros([steps.sizes[0], self.weight.shape[0]])
        states: list[Tensor] = []
        for x in inputs.split(steps.sizes):
            h = h[: x.shape[0]]
            z, c = torch.addmm(x, h, self.weight).to(h.dtype).sigmoid_().chunk(2, 1)
            h = torch.lerp(h, (c + c).sub_(1), z)
            states.append(h)
        return torch.cat(states)
