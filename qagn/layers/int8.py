"""Frozen linear maps in 8-bit integers, swapped in from outside. On a CPU they are twice as fast as in float32."""

import re
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

# AVX2 adds pairs of byte products in 16 bits, which weights of more than 7 bits could overflow.
_MOST_WEIGHT = 63
_ROW_STEP = 16
_SIGNED, _MOSTLY_POSITIVE = 128, 32  # the byte that stands for zero
SAMPLE_QUESTION = "Who owns the bridge?"
SAMPLE_TEXT = (
    "The old harbour bridge was opened on 12 May 1931 by Queen Mary. It is 420 metres long, cost $3 million, and now "
    "belongs to the city council (since 1974), which closed it to cars."
)


class Int8Map:
    """x W' + b, with a scale for each token and for each row of W. So no token's result depends on its batch.

    Channel c of x is divided by `smoothing[c]`, and that of W multiplied (SmoothQuant, Xiao et al. 2023).
    """

    def __init__(self, weight: Tensor, bias: Tensor, smoothing: Tensor | None, zero: int) -> None:
        weight = weight if smoothing is None else weight * smoothing
        self._row_scales = weight.abs().amax(1).clamp(min=1e-12) / _MOST_WEIGHT
        rounded = (weight / self._row_scales.unsqueeze(1)).round().to(torch.int8).contiguous()
        self._weight = torch.ops.onednn.qlinear_prepack(rounded, None)
        self._row_zeros = torch.zeros(len(weight), dtype=torch.long)
        self._bias, self._smoothing, self._zero = bias, smoothing, zero
        self._rounding = torch.tensor(zero + 0.5)

    def __call__(self, x: Tensor) -> Tensor:
        count = len(x)
        x = x if self._smoothing is None else x / self._smoothing
        scales = torch.maximum(x.amax(1, True) / (255 - self._zero), x.amin(1, True) / -self._zero).clamp_(min=1e-20)
        # oneDNN compiles and keeps a kernel for each number of rows, so there are few such numbers.
        levels = torch.empty([count + -count % _ROW_STEP, x.shape[1]], dtype=torch.uint8)
        levels[:count] = torch.addcdiv(self._rounding, x, scales)
        y = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, self._zero, self._weight, self._row_scales, self._row_zeros, None, 1.0, 0,
            torch.float32, "none", [], "",
        )[:count]  # fmt: skip
        return torch.addcmul(self._bias, y, scales, out=y)


class _ThroughFrozen(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, ahead: Int8Map, back: Int8Map) -> Tensor:
        context.back = back
        return ahead(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.back(gradient), None, None


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, inputs: Tensor, *, after_gelu: bool, training: bool) -> None:
        """inputs: [tokens, width], a sample of what the map is given."""
        super().__init__()
        weight = linear.weight.detach()
        power = inputs.square().mean(0)
        ratio = power.clamp(min=max(float(power.median()), 1e-6)) / weight.square().mean(0).clamp(min=1e-12)
        smoothing = None if after_gelu else ratio**0.25
        bias = torch.zeros(linear.out_features) if linear.bias is None else linear.bias.detach()
        self._ahead = Int8Map(weight, bias, smoothing, _MOSTLY_POSITIVE if after_gelu else _SIGNED)
        self._back = Int8Map(weight.t(), torch.zeros(linear.in_features), None, _SIGNED) if training else None

    def forward(self, x: Tensor) -> Tensor:
        return _ThroughFrozen.apply(x, self._ahead, self._back) if x.requires_grad else self._ahead(x)


def has_int8(device: torch.device) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return device.type == "cpu" and is_x86 and torch.backends.mkldnn.is_available()


@torch.no_grad()
def quantise(
    module: nn.Module, run_sample: Callable[[], object], *, chosen: str, after_gelu: str = "$^", training: bool = False
) -> None:
    """Replace the linear maps whose names hold the pattern `chosen`.

    `run_sample` runs the module on ordinary text, to show the large channels.
    """
    linears = {name: m for name, m in module.named_modules() if isinstance(m, nn.Linear) and re.search(chosen, name)}
    inputs: dict[nn.Module, Tensor] = {}
    hooks = [linear.register_forward_pre_hook(lambda m, x: inputs.update({m: x[0]})) for linear in linears.values()]
    run_sample()
    for hook in hooks:
        hook.remove()
    while linears:  # each map's float weights are freed as it goes
        name, linear = linears.popitem()
        is_positive = re.search(after_gelu, name) is not None
        module.set_submodule(name, Int8Linear(linear, inputs.pop(linear), after_gelu=is_positive, training=training))
