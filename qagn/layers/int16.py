"""Products in 16-bit integers, swapped in from outside. An x86 CPU makes them nearly twice as fast as in float32.

Each row, of the input and of the weights, is scaled to the same length and rounded. By Cauchy-Schwarz no sum can then
overflow, so a product is exact but for that rounding, about 0.05%, and no token's result depends on its batch.
"""

import contextlib
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from qagn.layers.cores import can_share_cores

_LEAST_SIDE = 256  # of a product that repays rounding both its factors


def has_int16(device: torch.device) -> bool:
    return device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX") and can_share_cores()


def takes_int16(precision: str, device: torch.device) -> bool:
    """Whether a pretrained network is to multiply in them, given the precision that the user asked for."""
    return precision == "auto" and has_int16(device)


def _product(weight: Tensor, bias: Tensor | None) -> Callable[[Tensor], Tensor]:
    from qagn.layers.int16_product import Product  # numba takes most of a second to load

    return Product(weight, bias)


class Int16Linear(nn.Module):
    """A frozen map, whose weights are rounded once."""

    def __init__(self, linear: nn.Linear, *, keep_floats: bool = False) -> None:
        super().__init__()
        self._product = _product(linear.weight, linear.bias)
        if keep_floats:
            self.weight, self.bias = linear.weight, linear.bias

    def forward(self, x: Tensor) -> Tensor:
        return self._product(x.flatten(0, -2)).unflatten(0, x.shape[:-1])


def quantise(module: nn.Module, *, keep_floats: bool = False) -> None:
    """Replace every linear map. Its float weights are freed as it goes, unless the module might read them itself."""
    for name in [name for name, child in module.named_modules() if type(child) is nn.Linear]:
        linear: Any = module.get_submodule(name)
        module.set_submodule(name, Int16Linear(linear, keep_floats=keep_floats))


class _Trained(torch.autograd.Function):
    """x W', whose gradients are two more of the same."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(x if context.needs_input_grad[1] else None, weight)
        return _product(weight, None)(x).detach()  # autograd forbids changing a view in place

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None]:
        (x, weight), (of_x, of_weight) = context.saved_tensors, context.needs_input_grad
        return (
            _Trained.apply(gradient, weight.t()) if of_x else None,
            _Trained.apply(gradient.t(), x.t()) if of_weight else None,
        )


def _is_large(x: Tensor, weight: Tensor) -> bool:
    are_matrices = x.dim() == weight.dim() == 2 and x.dtype == weight.dtype == torch.float32
    are_dense = x.layout == weight.layout == torch.strided
    return are_matrices and are_dense and min(*x.shape, *weight.shape) >= _LEAST_SIDE


class _Int16Products(TorchFunctionMode):
    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), named: Any = None) -> Any:
        if function is F.linear and not named and _is_large(*arguments[:2]):
            x, weight, bias = (*arguments, None)[:3]
            return _Trained.apply(x, weight) if bias is None else _Trained.apply(x, weight).add_(bias)
        if function is Tensor.addmm_ and not named and _is_large(*arguments[1:]):
            return arguments[0].add_(_Trained.apply(arguments[1], arguments[2].t()))
        return function(*arguments, **named or {})


def int16_products(module: nn.Module, device: torch.device) -> contextlib.AbstractContextManager[Any]:
    """In the block, large linear maps multiply in integers, and so later will their gradients.

    Autocast goes first. Watching for such maps would only slow a module that has none.
    """
    is_wide = any(weight.dim() == 2 and min(weight.shape) >= _LEAST_SIDE for weight in module.parameters())
    applies = is_wide and has_int16(device) and not torch.is_autocast_enabled("cpu")
    return _Int16Products() if applies else contextlib.nullcontext()
