"""A numba type for sixteen floats, which LLVM maps onto the vector registers of any processor.

`load` and `store` take a flat index into a contiguous array of any shape and check no bounds. An array of uint16
holds half-precision floats.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
FEATURES = frozenset(
    (codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")
)
# Without conversion instructions the upper half of a float32 stands in for IEEE half precision.
_IEEE_HALF = bool(FEATURES & {"+f16c", "+neon"})
IMPOSSIBLE = np.float32(-1e30)
"""A logit with no chance. Unlike infinity it survives subtraction."""

INT32 = ir.IntType(32)
FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
INTS = ir.VectorType(INT32, WIDTH)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


lanes = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, FLOATS)


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Call one of LLVM's intrinsics."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def broadcast(builder: Any, value: Any, count: int = WIDTH) -> Any:
    single = builder.insert_element(ir.Constant(ir.VectorType(value.type, count), None), value, INT32(0))
    return builder.shuffle_vector(single, single, ir.Constant(ir.VectorType(INT32, count), None))


def select(builder: Any, vector: Any, start: int, count: int, second: Any = None) -> Any:
    """Lanes `start` to `start + count` of a vector, or of two laid end to end."""
    indices = ir.Constant(ir.VectorType(INT32, count), list(range(start, start + count)))
    return builder.shuffle_vector(vector, vector if second is None else second, indices)


def pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def read(builder: Any, address: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=1)


def write(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)


def fetch_line(builder: Any, address: Any) -> None:
    address = builder.bitcast(address, cgutils.voidptr_t)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, INT32(0), INT32(2), INT32(1))


def _all(value: float, kind: Any = FLOATS) -> Any:
    return ir.Constant(kind, [value] * WIDTH)


def _maximum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _clamp(builder: Any, values: Any, limit: float) -> Any:
    values = _maximum(builder, values, _all(-limit))
    return builder.select(builder.fcmp_ordered("<", values, _all(limit)), values, _all(limit))


def _round(builder: Any, values: Any) -> Any:
    return call(builder, "llvm.rint.v16f32", FLOATS, values)


def fused(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    return call(builder, "llvm.fmuladd.v16f32", FLOATS, left, right, addend)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        raw = read(builder, pointer(context, builder, array, *arguments), _vector_of(context, array))
        if array.dtype == types.float32:
            return raw
        if array.dtype == types.int8:
            return builder.sitofp(raw, FLOATS)
        if _IEEE_HALF:
            return builder.fpext(builder.bitcast(raw, ir.VectorType(ir.HalfType(), WIDTH)), FLOATS)
        return builder.bitcast(builder.shl(builder.zext(raw, INTS), _all(16, INTS)), FLOATS)

    return lanes(array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, index: Any, values: Any) -> Any:
    """Rounds to the array's type. A uint8 array gets signed bytes plus 128."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        raw, kind = arguments[2], _vector_of(context, array)
        if array.dtype in (types.int8, types.uint8):
            offset = _all(0 if array.dtype.signed else 128, INTS)
            raw = builder.trunc(builder.add(builder.fptosi(_round(builder, raw), INTS), offset), kind)
        elif array.dtype == types.uint16 and _IEEE_HALF:
            half = builder.fptrunc(_clamp(builder, raw, 65504.0), ir.VectorType(ir.HalfType(), WIDTH))
            raw = builder.bitcast(half, kind)
        elif array.dtype == types.uint16:
            rounded = builder.add(builder.bitcast(raw, INTS), _all(0x8000, INTS))
            raw = builder.trunc(builder.lshr(rounded, _all(16, INTS)), kind)
        write(builder, pointer(context, builder, array, *arguments[:2]), raw)

    return types.void(array, types.int64, lanes), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring the 64 bytes at an index into the cache. An index outside the array does no harm."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        fetch_line(builder, pointer(context, builder, array, *arguments))

    return types.void(array, types.int64), generate


def _vector_of(context: Any, array: Any) -> Any:
    return ir.VectorType(context.get_data_type(array.dtype), WIDTH)


@intrinsic
def at(_: Any, address: Any) -> Any:
    """An array's address as a pointer for `numba.carray`. This is how one call reaches many sentences' arrays."""
    return types.voidptr(types.int64), lambda _, builder, __, arguments: builder.inttoptr(
        arguments[0], cgutils.voidptr_t
    )


@intrinsic
def spread(_: Any, value: Any) -> Any:
    return lanes(types.float32), lambda _, builder, __, arguments: broadcast(builder, arguments[0])


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    return lanes(lanes, lanes, lanes), lambda _, builder, __, arguments: fused(builder, *arguments)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    return lanes(lanes, lanes), lambda _, builder, __, arguments: _maximum(builder, *arguments)


@intrinsic
def exp(_: Any, values: Any) -> Any:
    """e to the power x, as 2 to a whole power times the Taylor series of the rest; good to six digits."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        x = _clamp(builder, arguments[0], 60.0)  # far from denormal numbers, which are slow
        whole = _round(builder, builder.fmul(x, _all(1 / np.log(2))))
        rest = fused(builder, whole, _all(-np.log(2)), x)
        series = _all(1 / 720)
        for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
            series = fused(builder, series, rest, _all(coefficient))
        exponent = builder.shl(builder.add(builder.fptosi(whole, INTS), _all(127, INTS)), _all(23, INTS))
        return builder.fmul(series, builder.bitcast(exponent, FLOATS))

    return lanes(lanes), generate


@intrinsic
def hadamard(_: Any, values: Any) -> Any:
    """The Walsh-Hadamard transform of the lanes, unscaled."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        x = arguments[0]
        for bit in (1, 2, 4, 8):
            signs = ir.Constant(FLOATS, [-1.0 if lane & bit else 1.0 for lane in range(WIDTH)])
            x = fused(builder, x, signs, _partners(builder, x, bit))
        return x

    return lanes(lanes), generate


@intrinsic
def pair_totals(_: Any, values: Any) -> Any:
    """The total of the first two lanes of every four in those lanes, and that of the others in theirs."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        x = arguments[0]
        for bit in (8, 4, 1):
            x = builder.fadd(x, _partners(builder, x, bit))
        return x

    return lanes(lanes), generate


def _partners(builder: Any, x: Any, bit: int) -> Any:
    return builder.shuffle_vector(x, x, ir.Constant(INTS, [lane ^ bit for lane in range(WIDTH)]))


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Any:
    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        values = arguments[0]
        for half in (8, 4, 2, 1):
            values = combine(builder, select(builder, values, 0, half), select(builder, values, half, half))
        return builder.extract_element(values, INT32(0))

    def reduce(_: Any, values: Any) -> Any:
        return types.float32(lanes), generate

    return intrinsic(reduce)


total = _reduction(ir.IRBuilder.fadd)
largest = _reduction(_maximum)


def _define(operation: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    type_callable(operation)(lambda _: lambda left, right: lanes if left == right == lanes else None)
    lower_builtin(operation, lanes, lanes)(lambda _, builder, __, arguments: instruction(builder, *arguments))


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
