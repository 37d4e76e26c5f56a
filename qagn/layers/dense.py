"""Faster linear maps, swapped into a loaded model from outside. Exports keep the plain ones, which run anywhere."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# Below this many weights, a linear map's time goes on memory and not on arithmetic.
_LEAST_WEIGHTS = 128 * 128


def add_product(total: Tensor, x: Tensor, weight: Tensor) -> Tensor:
    """total += x weightᵀ, in place, and with no tensor for the product."""
    if not torch.jit.is_scripting():  # noqa: SIM102 (TorchScript drops only a test that stands alone)
        if torch.is_autocast_enabled(x.device.type):  # which leaves out operations in place
            return total.add_(F.linear(x, weight))
    return total.addmm_(x, weight.t())


class Matrix(nn.Linear):
    """A linear map that is used through its weight, and so mustn't be swapped for a faster one."""


class Term(nn.Linear):
    """A linear map that is one term of a sum."""

    def onto(self, total: Tensor, x: Tensor) -> Tensor:
        """total += self(x), in place."""
        return add_product(total if self.bias is None else total.add_(self.bias), x, self.weight)


class _Swapped(nn.Module):
    def onto(self, total: Tensor, x: Tensor) -> Tensor:
        return total.add_(self.forward(x))


class BlockedLinear(_Swapped):
    """oneDNN's kernels, twice as fast as the default's on AMD processors, and four times in bfloat16.

    oneDNN spends a millisecond compiling each new shape, so rows go through it in blocks of a few fixed sizes.
    """

    def __init__(self, linear: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        linear = linear.requires_grad_(False).to(dtype)
        self.weight, self.bias = linear.weight, linear.bias

    def forward(self, x: Tensor) -> Tensor:
        rows = x.flatten(0, -2)
        count = rows.shape[0]
        out = rows.new_empty([count, self.weight.shape[0]])
        for start in range(0, count, 1024):
            block = rows[start : start + 1024].to(self.weight.dtype)
            size = block.shape[0]
            if size % 32:
                block = F.pad(block, [0, 0, 0, -size % 32])
            out[start : start + size] = torch.ops.mkldnn._linear_pointwise(
                block, self.weight, self.bias, "none", [], ""
            )[:size]
        return out.unflatten(0, x.shape[:-1])


class CastLinear(_Swapped):
    def __init__(self, linear: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        self.linear = linear.to(dtype)

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(x.to(self.linear.weight.dtype)).to(x.dtype)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device multiplies in bfloat16 itself, and so is faster for it."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return torch.backends.mkldnn.is_available() and bool(torch.cpu._is_avx512_bf16_supported())


def accelerate(module: nn.Module, device: torch.device, dtype: torch.dtype) -> None:
    """Replace the module's large linear maps. Sums and the rest stay in float32."""
    one_dnn = device.type == "cpu" and torch.backends.mkldnn.is_available()
    one_dnn = one_dnn and (dtype == torch.float32 or has_bfloat16(device))
    # Without AVX-512, oneDNN is no faster than the default kernels, which add a term as they multiply.
    keeps_terms = dtype == torch.float32 and torch.backends.cpu.get_cpu_capability() != "AVX512"
    kinds = (nn.Linear,) if keeps_terms else (nn.Linear, Term)
    for parent in list(module.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear) and type(child) in kinds and child.weight.numel() >= _LEAST_WEIGHTS:
                if one_dnn:
                    setattr(parent, name, BlockedLinear(child, dtype))
                elif dtype != torch.float32:
                    setattr(parent, name, CastLinear(child, dtype))
