"""Arithmetic on runs of float32 inside kernels, 16 values to an instruction.

Numba vectorises such loops only behind checks that cost as much as a short vector does. A run is an
array with an offset, and its length a multiple of LANES.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from corpusmill.arrays import LANES

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)
_FUSED = ("contract",)


def _run(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _VECTOR.as_pointer())


def _steps(builder: Any, length: Any) -> Any:
    return cgutils.for_range(builder, builder.udiv(length, length.type(LANES)))


def _lanes(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, LANES)(lanes))


@intrinsic
def dot(_typing: Any, x: Any, x_at: Any, y: Any, y_at: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left = _run(context, builder, signature.args[0], *arguments[0:2])
        right = _run(context, builder, signature.args[2], *arguments[2:4])
        sums = cgutils.alloca_once_value(builder, _VECTOR([0.0] * LANES))
        with _steps(builder, arguments[4]) as step:
            a, b = (builder.load(builder.gep(run, [step.index]), align=4) for run in (left, right))
            product = builder.fmul(a, b, flags=_FUSED)
            builder.store(builder.fadd(builder.load(sums), product, flags=_FUSED), sums)
        total = builder.load(sums)
        for half in (8, 4, 2, 1):
            total = builder.fadd(total, _lanes(builder, total, [n ^ half for n in range(LANES)]))
        return builder.extract_element(total, _INDEX(0))

    return types.float32(x, types.int64, y, types.int64, types.int64), generate


@intrinsic
def add_scaled(_typing: Any, y: Any, y_at: Any, a: Any, x: Any, x_at: Any, length: Any) -> Any:
    """y += a x."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target = _run(context, builder, signature.args[0], *arguments[0:2])
        source = _run(context, builder, signature.args[3], *arguments[3:5])
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[2], _INDEX(0))
        factor = _lanes(builder, first, [0] * LANES)
        with _steps(builder, arguments[5]) as step:
            place, values = (builder.gep(run, [step.index]) for run in (target, source))
            product = builder.fmul(factor, builder.load(values, align=4), flags=_FUSED)
            total = builder.fadd(builder.load(place, align=4), product, flags=_FUSED)
            builder.store(total, place, align=4)
        return context.get_dummy_value()

    return types.void(y, types.int64, types.float32, x, types.int64, types.int64), generate
