"""Matrix products in int8 or float32, on the widest dot-product instruction that the processor has.

A weight matrix is stored as panels of 16 output columns. A panel is a run of 64-byte lines, each holding the next
four int8 weights (or the next float) of all 16 columns. The layout is the same for every processor, and so are the
integer sums.

Inputs and weights are both rotated, 64 values at a time, by a Hadamard matrix. That leaves the product as it was but
spreads a Transformer's few huge values over their neighbours, so that eight bits lose much less.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sobita.neural.kernels import lanes
from sobita.neural.kernels.lanes import (
    FLOATS,
    INT32,
    INTS,
    WIDTH,
    broadcast,
    call,
    hadamard,
    kernel,
    largest,
    load,
    maximum,
    select,
    spread,
    store,
)

BLOCK = 64
"""Both sides of a matrix are padded to a multiple of this."""
_ROWS_IN_CACHE = 192
_HADAMARD = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32)] * 6)


def _as(builder: Any, vector: Any, bits: int) -> Any:
    return builder.bitcast(vector, ir.VectorType(ir.IntType(bits), vector.type.count * vector.type.element.width // bits))


def _vnni(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    return call(builder, f"llvm.x86.avx512.vpdpbusd.{sums.type.count * 32}", sums.type, sums, inputs, weights)


def _avx2(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    # Moving each input's sign onto its weight keeps the 16-bit pair sums from saturating.
    inputs, weights = _as(builder, inputs, 8), _as(builder, weights, 8)
    words = ir.VectorType(ir.IntType(16), 16)
    sizes = call(builder, "llvm.abs.v32i8", inputs.type, inputs, ir.IntType(1)(0))
    signed = call(builder, "llvm.x86.avx2.psign.b", weights.type, weights, inputs)
    pairs = call(builder, "llvm.x86.avx2.pmadd.ub.sw", words, sizes, signed)
    return builder.add(sums, call(builder, "llvm.x86.avx2.pmadd.wd", sums.type, pairs, ir.Constant(words, [1] * 16)))


def _arm(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    operands = _as(builder, inputs, 8), _as(builder, weights, 8)
    return call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", sums.type, sums, *operands)


def _portable(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    def byte(vector: Any, place: int) -> Any:
        shifted = builder.shl(vector, broadcast(builder, INT32(24 - 8 * place), sums.type.count))
        return builder.ashr(shifted, broadcast(builder, INT32(24), sums.type.count))

    for place in range(4):
        sums = builder.add(sums, builder.mul(byte(inputs, place), byte(weights, place)))
    return sums


class _Instructions(NamedTuple):
    name: str
    feature: str
    dot: Callable[..., Any]  # adds to each 32-bit lane the dot product of its four bytes
    lanes: int
    panels: int  # a tile of `panels` by `rows` fills the registers
    rows: int
    unsigned: bool  # the instruction wants inputs shifted by 128


INSTRUCTIONS = next(
    choice
    for choice in (
        _Instructions("AVX-512 VNNI", "+avx512vnni", _vnni, 16, 4, 6, True),
        _Instructions("AVX VNNI", "+avxvnni", _vnni, 8, 1, 6, True),
        _Instructions("AVX2", "+avx2", _avx2, 8, 1, 4, False),
        _Instructions("Arm dot product", "+dotprod", _arm, 4, 1, 6, False),
        _Instructions("portable", "", _portable, 4, 1, 3, False),
    )
    if choice.feature in lanes.FEATURES | {""}
)
_TILE_COLUMNS = INSTRUCTIONS.panels * WIDTH
_TILE_ROWS = INSTRUCTIONS.rows


def pack(weight: np.ndarray, bias: np.ndarray, dtype: type) -> tuple[np.ndarray, np.ndarray]:
    """Lay out `weight` [outputs, inputs], already padded, for `multiply`.

    Returns the panels and three vectors over the outputs: scales, sums of the quantised weights, and biases.
    """
    outputs, inputs = weight.shape
    weight = (weight.reshape(-1, BLOCK) @ (_HADAMARD / BLOCK)).reshape(outputs, inputs)
    scales = np.maximum(np.maximum(weight.max(axis=1), -weight.min(axis=1)), np.float32(1e-20)) / 127
    scaled = weight / scales[:, None]
    values: np.ndarray = (np.rint(scaled, out=scaled) if dtype == np.int8 else scaled).astype(dtype, copy=False)
    group = 4 // values.itemsize
    panels = values.reshape(outputs // WIDTH, WIDTH, inputs // group, group).transpose(0, 2, 1, 3)
    return panels.ravel(), np.concatenate([scales, values.sum(axis=1, dtype=np.float32), bias], dtype=np.float32)


def input_type(weights: np.ndarray) -> np.dtype:
    """The type of the scratch array that `multiply` scales its inputs into."""
    return np.dtype(np.uint8) if weights.dtype == np.int8 and INSTRUCTIONS.unsigned else weights.dtype


def _generate_tile(height: int, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """Multiply `height` rows by `INSTRUCTIONS.panels` panels, with all sums held in registers."""
    inputs, scales, weights, vectors, out, row, column, depth, width, ahead, accumulate = arguments
    integer = signature.args[2].dtype == types.int8
    count = INSTRUCTIONS.lanes if integer else WIDTH
    kind = ir.VectorType(INT32, count) if integer else FLOATS
    step = INSTRUCTIONS.dot if integer else lambda builder, sums, left, right: lanes.fused(builder, left, right, sums)
    group, parts = 4 if integer else 1, WIDTH // count
    number = ir.IntType(64)

    def place(array: Any, major: Any, stride: Any, minor: Any) -> Any:
        index = builder.add(builder.mul(major, stride), minor)
        return lanes.pointer(context, builder, signature.args[arguments.index(array)], array, index)

    rows = [builder.add(row, number(r)) for r in range(height)]
    columns = [builder.add(column, number(WIDTH * panel)) for panel in range(INSTRUCTIONS.panels)]
    zero = ir.Constant(kind, None)
    sums = [[cgutils.alloca_once_value(builder, zero) for _ in range(len(columns) * parts)] for _ in rows]
    with cgutils.for_range(builder, builder.udiv(depth, number(group))) as loop:
        offset = builder.mul(loop.index, number(group))
        line = builder.mul(offset, number(WIDTH))
        upcoming = builder.bitcast(place(weights, ahead, number(1), line), cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), upcoming, INT32(0), INT32(2), INT32(1))
        loaded = [
            lanes.read(builder, place(weights, start, depth, builder.add(line, number(part * count * group))), kind)
            for start in columns
            for part in range(parts)
        ]
        for r, row_sums in zip(rows, sums, strict=True):
            value = broadcast(builder, lanes.read(builder, place(inputs, r, depth, offset), kind.element), count)
            for weight, cell in zip(loaded, row_sums, strict=True):
                builder.store(step(builder, builder.load(cell), value, weight), cell)

    for panel, start in enumerate(columns):
        scale, weight_sum, bias = (lanes.read(builder, place(vectors, number(n), width, start), FLOATS) for n in range(3))
        for r, row_sums in zip(rows, sums, strict=True):
            result = _joined(builder, [builder.load(cell) for cell in row_sums[panel * parts : (panel + 1) * parts]])
            if integer:
                if INSTRUCTIONS.unsigned:
                    shift = builder.mul(builder.fptosi(weight_sum, INTS), broadcast(builder, INT32(128)))
                    result = builder.sub(result, shift)
                result = builder.sitofp(result, FLOATS)
            row_scale = broadcast(builder, builder.load(place(scales, r, number(1), number(0))))
            result = lanes.fused(builder, result, builder.fmul(scale, row_scale), bias)
            target = place(out, r, width, start)
            kept = builder.select(accumulate, lanes.read(builder, target, FLOATS), ir.Constant(FLOATS, None))
            lanes.write(builder, target, builder.fadd(result, kept))


def _joined(builder: Any, parts: list[Any]) -> Any:
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [select(builder, low, 0, 2 * low.type.count, high) for low, high in pairs]
    return parts[0]


def _tile(height: int) -> Any:
    def tile(_: Any, arrays: Any, numbers: Any, accumulate: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
            unpack = partial(cgutils.unpack_tuple, builder)
            flat = [*unpack(arguments[0]), *unpack(arguments[1]), arguments[2]]
            _generate_tile(height, context, builder, types.void(*arrays), flat)

        return types.void(arrays, types.UniTuple(types.int64, 5), types.boolean), generate

    return intrinsic(tile)


_full_tile, _double_tile, _single_tile = _tile(_TILE_ROWS), _tile(2), _tile(1)


@kernel
def multiply(
    x: np.ndarray, weights: np.ndarray, vectors: np.ndarray, out: np.ndarray, scratch: np.ndarray, accumulate: bool
) -> None:
    """Write, or add, the product of `x` [rows, depth] and a packed matrix into `out` [rows, width]."""
    (rows, depth), width = x.shape, out.shape[1]
    # One scale for each row: T5's rows differ so much in size that a shared scale destroys it.
    scales, rotated = np.empty(rows, np.float32), np.empty(depth, np.float32)
    for row in range(rows):
        peak = spread(1e-20)
        for i in range(0, depth, BLOCK):
            j = row * depth + i
            a, b, c, d = load(x, j), load(x, j + WIDTH), load(x, j + 2 * WIDTH), load(x, j + 3 * WIDTH)
            a, b, c, d = a + b, a - b, c + d, c - d
            for part in (a + c, b + d, a - c, b - d):
                part = hadamard(part)
                store(rotated, i, part)
                peak = maximum(peak, maximum(part, spread(0) - part))
                i += WIDTH
        scales[row] = largest(peak) / np.float32(127)
        factor = spread(1 / scales[row])
        for i in range(0, depth, WIDTH):
            store(scratch, row * depth + i, load(rotated, i) * factor)

    arrays = (scratch, scales, weights, vectors, out)
    for first in range(0, rows, _ROWS_IN_CACHE):
        last = min(rows, first + _ROWS_IN_CACHE)
        for column in range(0, width, _TILE_COLUMNS):
            # While these panels are in use, each tile prefetches one of the next.
            row, ahead = first, column + _TILE_COLUMNS
            while row < last:
                numbers = (row, column, depth, width, ahead * depth)
                if row + _TILE_ROWS <= last:
                    _full_tile(arrays, numbers, accumulate)
                    row += _TILE_ROWS
                elif row + 2 <= last:
                    _double_tile(arrays, numbers, accumulate)
                    row += 2
                else:
                    _single_tile(arrays, numbers, accumulate)
                    row += 1
                ahead = min(ahead + WIDTH, column + 2 * _TILE_COLUMNS - WIDTH)
