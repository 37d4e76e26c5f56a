import pytest
import torch

from qagn.layers.dropout import Dropout


def test_dropout_drops_its_share_everywhere_and_keeps_the_mean():
    torch.manual_seed(0)
    x = torch.ones(20_001, 8)
    dropped = Dropout(0.25)(x)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([0.25] * 8, abs=0.015)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.01) and Dropout(0.25).eval()(x) is x
