import torch

from qagn.layers.groups import runs_of
from qagn.layers.recurrence import Recurrence, Steps


def test_the_packed_recurrence_equals_a_loop_over_each_sequence():
    torch.manual_seed(0)
    lengths, layer = torch.randint(1, 9, [30]), Recurrence(4)
    inputs, expected = torch.randn(int(lengths.sum()), 8), []
    for sequence in inputs.split(lengths.tolist()):
        h = torch.zeros(4)
        for x in sequence:
            z, c = (x + h @ layer.weight).sigmoid().chunk(2)
            expected.append(h := (1 - z) * h + z * (2 * c - 1))
    steps = Steps(runs_of(lengths, len(inputs)))
    torch.testing.assert_close(layer(inputs[steps.rows], steps)[steps.places], torch.stack(expected))
