"""Compiled kernels. A kernel takes and returns arrays, and does no I/O.

The annotations of a kernel are its one signature. Workers share numba's cache on disk, whose index
is only safe under concurrent writers when all of them compile the same signature.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import Annotated, Any, ParamSpec, TypeVar, get_type_hints

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable

from corpusmill.arrays import Array
from corpusmill.kernels import installed

P = ParamSpec("P")
R = TypeVar("R")


def _array(element: Any, dimensions: int = 1, readonly: bool = True) -> Any:
    return types.Array(element, dimensions, "C", readonly=readonly)


Bools = Annotated[Array, _array(types.boolean)]
Bytes = Annotated[Array, _array(types.uint8)]
Int32s = Annotated[Array, _array(types.int32)]
Int64s = Annotated[Array, _array(types.int64)]
Floats = Annotated[Array, _array(types.float64)]
Float32s = Annotated[Array, _array(types.float32)]
Matrix = Annotated[Array, _array(types.int64, 2)]
BytesOut = Annotated[Array, _array(types.uint8, readonly=False)]
Int32sOut = Annotated[Array, _array(types.int32, readonly=False)]
Int64sOut = Annotated[Array, _array(types.int64, readonly=False)]
FloatsOut = Annotated[Array, _array(types.float64, readonly=False)]
Float32sOut = Annotated[Array, _array(types.float32, readonly=False)]
MatrixOut = Annotated[Array, _array(types.int64, 2, readonly=False)]

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """The first call loads what was installed. Failing that it compiles, or reads numba's cache."""

    @cache
    def machine_code() -> Callable[P, R]:
        if installed.path_of(function).exists():
            return installed.load(function)
        return compiled(function, cache=True)

    @wraps(function)
    def call(*arguments: P.args, **named: P.kwargs) -> R:
        return machine_code()(*arguments, **named)

    return call


def compiled(function: Callable[P, R], cache: bool) -> Callable[P, R]:
    hints = get_type_hints(function, include_extras=True)
    del hints["return"]
    signature = tuple(_SCALARS.get(hint) or hint.__metadata__[0] for hint in hints.values())
    return numba.njit(signature, cache=cache, nogil=True, error_model="numpy")(function)


def inline(function: Callable[..., R]) -> Callable[..., R]:
    """For a function that only kernels call. It is compiled into each place that calls it."""
    return numba.njit(inline="always", error_model="numpy")(function)


subroutine = register_jitable(_nrt=False, error_model="numpy")
"""As `inline`, but compiled only once, which saves seconds. It cannot allocate arrays."""


def _word_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    word = context.get_value_type(types.int64)
    return builder.bitcast(builder.gep(data, [arguments[1]]), word.as_pointer())


@intrinsic
def load_word(_typing: Any, data: Any, at: Any) -> Any:
    """The 8 bytes from `data[at]` on, little-endian. The caller pads `data` to hold them."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_word_pointer(context, builder, signature, arguments), align=1)

    return types.int64(data, types.int64), generate


@intrinsic
def store_word(_typing: Any, data: Any, at: Any, value: Any) -> Any:
    """The reverse of `load_word`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _word_pointer(context, builder, signature, arguments), align=1)
        return context.get_dummy_value()

    return types.void(data, types.int64, types.int64), generate


@intrinsic
def prefetch(_typing: Any, data: Any, at: Any) -> Any:
    """Start fetching `data[at]` into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, flag = _word_pointer(context, builder, signature, arguments), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(function, [pointer, flag(0), flag(3), flag(1)])  # read, keep close, data
        return context.get_dummy_value()

    return types.void(data, types.int64), generate


@inline
def low_bytes(word: int, count: int) -> int:
    """The lowest `count` bytes of a word, for a count from 0 to 8."""
    return word & ~((-1 << (4 * count)) << (4 * count))
