"""A gated recurrence over many short sequences, with no padding."""

import torch
from torch import Tensor, nn

from qagn.layers.groups import Groups, offsets_of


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
        self.places = offsets_of(sizes).index_select(0, step) + sequences.spread(rank)  # of each row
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
        # g = (h + 1) / 2 takes the fewest operations a step: g_t = (1 - z_t) g_{t-1} + z_t c_t, and U h = 2U g - U 1.
        weight = 2 * self.weight
        g = inputs.new_full([steps.sizes[0], weight.shape[0]], 0.5)
        states: list[Tensor] = []
        for x in (inputs - self.weight.sum(0)).split(steps.sizes):
            g = g[: x.shape[0]]
            z, c = torch.addmm(x, g, weight).to(g.dtype).sigmoid_().chunk(2, 1)
            g = torch.lerp(g, c, z)
            states.append(g)
        return torch.cat(states).mul_(2).sub_(1)
