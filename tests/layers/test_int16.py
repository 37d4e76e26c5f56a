from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch import nn

from qagn.layers.cores import using_cores
from qagn.layers.dense import Term
from qagn.layers.devices import CPU
from qagn.layers.int16 import Int16Linear, has_int16, int16_products

pytestmark = pytest.mark.skipif(not has_int16(CPU), reason="the 16-bit kernels need an x86 processor")


def maps(depth, width, *, bias=True):
    torch.manual_seed(depth * width)
    linear = nn.Linear(depth, width, bias).requires_grad_(False)
    return linear, Int16Linear(linear)


def assert_near(found, expected, inputs, weight):
    """Rounding moves each row by at most half a level a channel."""
    most = inputs.norm(dim=1, keepdim=True) * weight.norm(dim=1) * weight.shape[1] ** 0.5 / 32_000
    assert found.shape == expected.shape and ((found - expected).abs() <= most + 1e-6).all()


@pytest.mark.parametrize("tokens", [0, 1, 6, 7, 500])
@pytest.mark.parametrize(("depth", "width"), [(1, 1), (7, 33), (64, 32), (3072, 50)])
def test_it_is_the_float_map_however_the_input_is_laid_out(tokens, depth, width):
    linear, fast = maps(depth, width, bias=depth != 64)
    x = torch.randn(tokens, depth) * torch.randn(tokens, 1).mul(5).exp()
    for laid_out in (x, x.t().contiguous().t(), x.repeat(1, 2)[:, :depth]):
        assert_near(fast(laid_out), linear(x), x, linear.weight)


@pytest.mark.parametrize("frozen", [False, True])
def test_training_gets_the_float_gradients_but_for_rounding(frozen):
    torch.manual_seed(0)
    first, second = nn.Linear(257, 300).requires_grad_(not frozen), Term(300, 256)
    x, total, wanted = torch.randn(301, 257, requires_grad=True), torch.randn(301, 256), torch.randn(301, 256)
    trained = [x, *second.parameters(), *([] if frozen else first.parameters())]

    def run():
        return second.onto(total.clone(), first(x).mul_(2))

    with int16_products(second, CPU):
        rounded = run()
        assert torch.equal(first(x[:9]), torch.addmm(first.bias, x[:9], first.weight.t()))  # too small to gain
    assert not torch.equal(rounded, run())
    for found, exact in zip(*([y, *torch.autograd.grad(y, trained, wanted)] for y in (rounded, run())), strict=True):
        assert (found - exact).norm() < 1e-3 * exact.norm()


def test_a_huge_channel_leaves_the_others_their_precision():
    linear, fast = maps(768, 128)
    x = torch.randn(70, 768).index_fill(1, torch.tensor(3), 100)
    assert (fast(x) - linear(x)).std() < 0.003 * linear(x).std(0).mean()


def test_no_sum_overflows_and_a_row_that_is_no_number_spoils_only_itself():
    linear, fast = maps(4096, 40)
    x = torch.cat([linear.weight, -linear.weight, torch.eye(2, 4096), torch.zeros(1, 4096)])
    found = fast(torch.cat([x, torch.full([1, 4096], torch.nan)]))
    assert_near(found[:-1], linear(x), x, linear.weight)
    assert found[-1].isnan().all()


def test_a_result_depends_on_neither_its_batch_nor_the_threads():
    _, fast = maps(1024, 200)
    x = torch.randn(700, 1024)

    def on(cores):
        with using_cores(cores):
            return fast(x)

    alone = on(1)
    assert torch.equal(alone[301:304], fast(x[301:304]))
    with ThreadPoolExecutor(3) as threads:
        assert all(torch.equal(alone, shared) for shared in threads.map(on, [2, 3, 4]))


def test_an_input_of_another_width_is_refused():
    with pytest.raises(ValueError, match=r"expected \[tokens, 8\], not \[3, 10\]"):
        maps(8, 4)[1](torch.zeros(3, 10))
