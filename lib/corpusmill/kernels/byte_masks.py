"""Testing 64 bytes at once inside kernels. A mask has a bit for each, the first byte's lowest."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

MASK_BYTES = 64

_BYTES = ir.VectorType(ir.IntType(8), MASK_BYTES)
_INDEX = ir.IntType(32)


def _repeated(builder: Any, value: Any) -> Any:
    byte = builder.trunc(value, _BYTES.element)
    first = builder.insert_element(_BYTES(ir.Undefined), byte, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, MASK_BYTES)(None))


@intrinsic
def bytes_between(_typing: Any, data: Any, at: Any, low: Any, high: Any) -> Any:
    """Which of the 64 bytes from `data[at]` on are from `low` to `high`. The caller pads `data`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, at, low, high = arguments
        start = builder.gep(
            context.make_array(signature.args[0])(context, builder, array).data, [at]
        )
        loaded = builder.load(builder.bitcast(start, _BYTES.as_pointer()), align=1)
        above = builder.sub(loaded, _repeated(builder, low))
        within = builder.icmp_unsigned("<=", above, _repeated(builder, builder.sub(high, low)))
        return builder.bitcast(within, ir.IntType(MASK_BYTES))

    return types.int64(data, types.int64, types.int64, types.int64), generate


@intrinsic
def first_bit(_typing: Any, mask: Any) -> Any:
    """The place of the lowest bit that is set, or 64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


@intrinsic
def bit_count(_typing: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate
