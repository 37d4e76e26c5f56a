"""The kernels behind qagn.layers.int16. Torch has no product of 16-bit integers, and 8 bits change too many answers.

Both sides are laid out in strips of a few rows, [strips, pairs of channels, rows, 2], so that a tile of the result
reads two runs of memory from start to end while its sums stay in registers.
"""

import itertools
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from torch import Tensor

from qagn.graph.columns import Array
from qagn.graph.kernels import compiled
from qagn.layers.cores import on_each_core

_LENGTH = 32_000  # of a rounded row, so that a single channel fits too
# The features that numba compiles for and keys its cache by, so that a cached kernel always has this layout.
_LANES = 16 if "+avx512bw" in cpu_target.target_context.codegen().magic_tuple()[2] else 8
_ROWS, _COLUMNS = 6, 2 * _LANES  # of a tile, whose sums take 12 of AVX2's 16 registers
_LEAST_POWER = np.float32(1e-30)  # so that a row of zeros has a scale
_BLOCK_BYTES = 2**20  # of the input, which stay in the cache while all the weights pass
_LEAST_SHARED = 2**22  # multiplications that are worth waking other cores for

_I16, _I32, _I64, _F32 = ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()


class Product:
    """x W' + b"""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self._width, self._depth = weight.shape
        self._strips, self._scales = _rounded(weight, _COLUMNS)
        self._bias = np.zeros_like(self._scales)
        if bias is not None:
            self._bias[: self._width] = bias.detach().float().numpy()

    def __call__(self, x: Tensor) -> Tensor:
        if x.shape[1:] != (self._depth,):  # the kernels check no bounds
            raise ValueError(f"expected [tokens, {self._depth}], not {list(x.shape)}")
        strips, scales = _rounded(x, _ROWS)
        y = x.new_empty([len(scales), len(self._scales)], dtype=torch.float32)
        sizes = np.array([0, len(strips), len(self._strips), strips.shape[1]], np.int64)
        arrays = sizes, strips, scales, self._strips, self._scales, self._bias, y.numpy()
        job = np.array([array.ctypes.data for array in arrays], np.uintp)
        on_each_core(_multiply.address, job.ctypes.data, alone=len(x) * self._strips.size < _LEAST_SHARED)
        return y[: len(x), : self._width].contiguous()


def _rounded(x: Tensor, rows: int) -> tuple[Array, Array]:
    """Its strips, and the scale of each row. Zeros fill up the last strip."""
    count, x = -(-len(x) // rows), x.detach().float()
    # Torch aligns its memory to cache lines, as NumPy does not.
    strips = x.new_empty([count, -(-x.shape[1] // 2), rows], dtype=torch.int32).numpy()
    scales = np.zeros(count * rows, np.float32)
    if x.t().is_contiguous() and not x.is_contiguous():
        _round_columns(x.t().numpy(), strips, scales)
    else:
        _round_rows(x.contiguous().numpy(), strips, scales)
    return strips, scales


@compiled(numba.njit, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _round_rows(x: Array, strips: Array, scales: Array) -> None:
    rows, levels = strips.shape[2], np.zeros(2 * strips.shape[1], np.int16)
    pairs = levels.view(np.int32)
    strips[len(x) // rows :] = 0
    for row in range(len(x)):
        power = _LEAST_POWER
        for channel in range(x.shape[1]):
            power += x[row, channel] * x[row, channel]
        scales[row] = np.sqrt(power) / np.float32(_LENGTH)
        gain = np.float32(1) / scales[row]
        for channel in range(x.shape[1]):
            levels[channel] = np.int32(np.rint(x[row, channel] * gain))
        strip, place = strips[row // rows], row % rows
        for pair in range(len(pairs)):
            strip[pair, place] = pairs[pair]


@compiled(numba.njit, nogil=True, error_model="numpy")
def _round_columns(x: Array, strips: Array, scales: Array) -> None:
    """As _round_rows, for the transpose, which a gradient's factors are. Copying it would take longer."""
    powers, levels = np.full(len(scales), _LEAST_POWER), np.zeros((len(scales), 2), np.int16)
    for channel in range(len(x)):
        for row in range(x.shape[1]):
            powers[row] += x[channel, row] * x[channel, row]
    scales[:] = np.sqrt(powers) / np.float32(_LENGTH)
    gains, pairs = np.float32(1) / scales, levels.view(np.int32).reshape(strips.shape[0], strips.shape[2])
    for pair in range(strips.shape[1]):
        first, second = x[2 * pair], x[2 * pair + 1] if 2 * pair + 1 < len(x) else np.zeros_like(x[0])
        for row in range(x.shape[1]):
            levels[row, 0] = np.int32(np.rint(first[row] * gains[row]))
            levels[row, 1] = np.int32(np.rint(second[row] * gains[row]))
        for strip in range(len(strips)):
            for place in range(strips.shape[2]):
                strips[strip, pair, place] = pairs[strip, place]


@intrinsic
def _claim(_: Any, counter: Any) -> Any:
    """counter[0]++, once for all threads."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.atomic_rmw("add", builder.bitcast(arguments[0], _I64.as_pointer()), _I64(1), "monotonic")

    return types.int64(counter), emit


@intrinsic
def _tile(_: Any, job: Any, strip: Any, weight_strip: Any, pairs: Any, width: Any) -> Any:
    """One tile of the result. LLVM makes one instruction of each widening, product and sum of neighbours."""
    sums_type, floats = ir.VectorType(_I32, _LANES), ir.VectorType(_F32, _LANES)
    halves, widened = ir.VectorType(_I16, 2 * _LANES), ir.VectorType(_I32, 2 * _LANES)
    places = list(itertools.product(range(_ROWS), range(0, _COLUMNS, _LANES)))

    def emit(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        job, strip, weight_strip, pairs, width = arguments
        x, x_scales, w, w_scales, bias, y = (code.load(code.gep(job, [_I64(n)])) for n in range(1, 7))
        first_row, first_column = code.mul(strip, _I64(_ROWS)), code.mul(weight_strip, _I64(_COLUMNS))

        def at(array: Any, start: Any, offset: int, kind: Any) -> Any:
            """Every array has items of four bytes."""
            item = code.gep(code.bitcast(array, _I32.as_pointer()), [code.add(start, _I64(offset))])
            return code.bitcast(item, kind.as_pointer())

        def load(*place: Any) -> Any:
            return code.load(at(*place), align=4)

        def in_every_lane(value: Any) -> Any:
            vector = code.insert_element(ir.VectorType(value.type, _LANES)(None), value, _I32(0))
            return code.shuffle_vector(vector, vector, sums_type(None))

        sums = {place: cgutils.alloca_once_value(code, sums_type(None)) for place in places}
        with cgutils.for_range(code, pairs) as loop:
            x_start = code.add(code.mul(first_row, pairs), code.mul(loop.index, _I64(_ROWS)))
            w_start = code.add(code.mul(first_column, pairs), code.mul(loop.index, _I64(_COLUMNS)))
            for (row, column), total in sums.items():
                pair = code.sext(code.bitcast(in_every_lane(load(x, x_start, row, _I32)), halves), widened)
                products = code.mul(pair, code.sext(load(w, w_start, column, halves), widened))
                even, odd = (
                    code.shuffle_vector(products, products, sums_type(list(range(n, 2 * _LANES, 2)))) for n in (0, 1)
                )
                code.store(code.add(code.load(total), code.add(even, odd)), total)

        for (row, column), total in sums.items():
            scale = code.fmul(
                in_every_lane(load(x_scales, first_row, row, _F32)), load(w_scales, first_column, column, floats)
            )
            result = code.fadd(
                code.fmul(code.sitofp(code.load(total), floats), scale), load(bias, first_column, column, floats)
            )
            y_start = code.add(code.mul(code.add(first_row, _I64(row)), width), first_column)
            code.store(result, at(y, y_start, column, floats), align=4)

    return types.void(job, types.int64, types.int64, types.int64, types.int64), emit


@compiled(numba.cfunc, types.void(types.CPointer(types.voidptr)))
def _multiply(job: Any) -> None:
    """job: pointers to Product's arrays. Each thread claims a block of the input and a strip of weights at a time."""
    _, strips, weight_strips, pairs = numba.carray(job[0], 4, np.int64)
    block = max(_BLOCK_BYTES // (4 * _ROWS * pairs), 1)
    while True:
        number, weight_strip = divmod(_claim(job[0]), weight_strips)  # type: ignore[call-arg]
        if number * block >= strips:
            return
        for strip in range(number * block, min((number + 1) * block, strips)):
            _tile(job, strip, weight_strip, pairs, weight_strips * _COLUMNS)
