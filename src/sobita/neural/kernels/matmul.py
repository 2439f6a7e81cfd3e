"""Matrix products in int8 or float32, on the widest dot-product instruction that the processor has.

A weight matrix is stored as panels of 16 output columns. A panel is a run of 64-byte lines, each holding the next
four int8 weights (or the next float) of all 16 columns. The integer sums are the same on every processor.

AVX2 has no dot product of bytes, only sums of two products in 16 bits, and widening each would halve its speed. So
values are scaled such that 16 products always fit in 16 bits: by Cauchy-Schwarz, if the norms of their two sides are
bounded. A run of eight lines is then summed in 16 bits. It starts from a ninth line, which cancels the 128 that the
instruction needs added to the inputs.

Inputs and weights are both rotated, 64 values at a time, by a Hadamard matrix. That leaves the product as it was but
spreads a Transformer's few huge values over their neighbours, so that eight bits lose much less.
"""

from collections.abc import Callable
from functools import partial, reduce
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sobita.core.compiling import kernel
from sobita.neural.kernels import lanes
from sobita.neural.kernels.lanes import (
    FLOATS,
    INT32,
    INTS,
    WIDTH,
    broadcast,
    call,
    hadamard,
    largest,
    load,
    maximum,
    pair_totals,
    select,
    spread,
    store,
)

BLOCK = 64
"""Both sides of a matrix are padded to a multiple of this."""
_ROWS_IN_CACHE = 96
_RUN = 8
_INPUT_NORM, _WEIGHT_NORM = 219, 146  # rounding adds at most 2 to each
_WORDS = ir.VectorType(ir.IntType(16), 16)
_HADAMARD = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32)] * 6)


def _as(builder: Any, vector: Any, bits: int) -> Any:
    return builder.bitcast(
        vector, ir.VectorType(ir.IntType(bits), vector.type.count * vector.type.element.width // bits)
    )


def _vnni(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    return call(builder, f"llvm.x86.avx512.vpdpbusd.{sums.type.count * 32}", sums.type, sums, inputs, weights)


def _avx2(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    operands = _as(builder, inputs, 8), _as(builder, weights, 8)
    pairs = call(builder, "llvm.x86.avx2.pmadd.ub.sw", _WORDS, *operands)
    return builder.bitcast(builder.add(_as(builder, sums, 16), pairs), sums.type)


def _widened(builder: Any, sums: Any) -> Any:
    return call(builder, "llvm.x86.avx2.pmadd.wd", sums.type, _as(builder, sums, 16), ir.Constant(_WORDS, [1] * 16))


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
    narrow: bool = False  # it sums in 16 bits


INSTRUCTIONS = next(
    choice
    for choice in (
        _Instructions("AVX-512 VNNI", "+avx512vnni", _vnni, 16, 4, 6, True),
        _Instructions("AVX VNNI", "+avxvnni", _vnni, 8, 1, 6, True),
        _Instructions("AVX2", "+avx2", _avx2, 8, 1, 4, True, narrow=True),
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
    # Two weights of one sign, times inputs of up to 255, must not saturate either.
    runs = weight.reshape(outputs, -1, _RUN, 2, 2)
    peaks = np.maximum(np.abs(weight).max(axis=1), np.abs(runs[..., 0] + runs[..., 1]).max(axis=(1, 2, 3)))
    norms = np.sqrt(np.einsum("orlhi,orlhi->orh", runs, runs).max(axis=(1, 2)))
    scales = np.maximum(np.maximum(peaks / 127, norms / _WEIGHT_NORM), np.float32(1e-20))
    scaled = weight / scales[:, None]
    values: np.ndarray = (np.rint(scaled, out=scaled) if dtype == np.int8 else scaled).astype(dtype, copy=False)
    sums = values.sum(axis=1, dtype=np.float32)
    if dtype == np.int8 and INSTRUCTIONS.narrow:
        runs = values.reshape(outputs, -1, _RUN, 2, 2)
        openings = np.einsum("orlhi->orh", runs, dtype=np.int16, order="C") * np.int16(-128)
        values = np.concatenate([openings.view(np.int8), runs.reshape(outputs, -1, 4 * _RUN)], axis=2)
    panels = values.reshape(outputs // WIDTH, WIDTH, -1, 4 // values.itemsize).transpose(0, 2, 1, 3)
    return panels.ravel(), np.concatenate([scales, sums, bias], dtype=np.float32)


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
    narrow = integer and INSTRUCTIONS.narrow
    run = _RUN if narrow else 1
    runs = builder.udiv(depth, number(group * run))
    length = builder.mul(runs, number(group * (run + narrow)))  # of a column

    def read_line(index: Any) -> list[Any]:
        line = builder.mul(index, number(group * WIDTH))
        lanes.fetch_line(builder, place(weights, ahead, length, line))
        return [
            lanes.read(builder, place(weights, start, length, builder.add(line, number(part * count * group))), kind)
            for start in columns
            for part in range(parts)
        ]

    def add_line(line: Any, index: Any, cells: list[list[Any]]) -> None:
        loaded, offset = read_line(line), builder.mul(index, number(group))
        for r, row_cells in zip(rows, cells, strict=True):
            value = broadcast(builder, lanes.read(builder, place(inputs, r, depth, offset), kind.element), count)
            for weight, cell in zip(loaded, row_cells, strict=True):
                builder.store(step(builder, builder.load(cell), value, weight), cell)

    for r, start in product(rows, columns):
        lanes.fetch_line(builder, place(out, r, width, builder.add(start, number(2 * _TILE_COLUMNS))))
    with cgutils.for_range(builder, runs) as loop:
        if narrow:
            first = builder.mul(loop.index, number(run + 1))
            openings = read_line(first)
            words = [[cgutils.alloca_once_value(builder, opening) for opening in openings] for _ in rows]
            for i in range(run):
                add_line(
                    builder.add(first, number(1 + i)),
                    builder.add(builder.mul(loop.index, number(run)), number(i)),
                    words,
                )
                for cell in chain(*words):
                    builder.store(_pinned(builder, builder.load(cell)), cell)
            for cell, word in zip(chain(*sums), chain(*words), strict=True):
                builder.store(builder.add(builder.load(cell), _widened(builder, builder.load(word))), cell)
        else:
            add_line(loop.index, loop.index, sums)

    for panel, start in enumerate(columns):
        scale, weight_sum, bias = (
            lanes.read(builder, place(vectors, number(n), width, start), FLOATS) for n in range(3)
        )
        for r, row_sums in zip(rows, sums, strict=True):
            result = _joined(builder, [builder.load(cell) for cell in row_sums[panel * parts : (panel + 1) * parts]])
            if integer:
                if INSTRUCTIONS.unsigned and not narrow:
                    shift = builder.mul(builder.fptosi(weight_sum, INTS), broadcast(builder, INT32(128)))
                    result = builder.sub(result, shift)
                result = builder.sitofp(result, FLOATS)
            row_scale = broadcast(builder, builder.load(place(scales, r, number(1), number(0))))
            result = lanes.fused(builder, result, builder.fmul(scale, row_scale), bias)
            target = place(out, r, width, start)
            kept = builder.select(accumulate, lanes.read(builder, target, FLOATS), ir.Constant(FLOATS, None))
            lanes.write(builder, target, builder.fadd(result, kept))


def _pinned(builder: Any, vector: Any) -> Any:
    """The same value. It keeps LLVM from regrouping a run's sums, for which there are too few registers."""
    return builder.asm(ir.FunctionType(vector.type, [vector.type]), "", "=x,0", [vector], side_effect=True)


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
        peak = squares = spread(1e-30)
        for i in range(0, depth, BLOCK):
            j = row * depth + i
            a, b, c, d = load(x, j), load(x, j + WIDTH), load(x, j + 2 * WIDTH), load(x, j + 3 * WIDTH)
            a, b, c, d = a + b, a - b, c + d, c - d
            for low, high in ((a + c, b + d), (a - c, b - d)):
                low, high = hadamard(low), hadamard(high)
                store(rotated, i, low)
                store(rotated, i + WIDTH, high)
                low, high, i = low * low, high * high, i + 2 * WIDTH
                peak, squares = maximum(peak, maximum(low, high)), maximum(squares, pair_totals(low + high))
        scales[row] = max(np.sqrt(largest(peak)) / np.float32(127), np.sqrt(largest(squares)) / np.float32(_INPUT_NORM))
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
                numbers = (row, column, depth, width, ahead)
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
