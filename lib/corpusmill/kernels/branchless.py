"""Choosing between values inside kernels, where the choice cannot be predicted."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic
def mask_if(_typing: Any, condition: Any) -> Any:
    """All bits if the condition holds, and else none.

    LLVM turns a mask that it can see through back into a branch. This one passes through an empty
    piece of assembly, which suits any processor.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(64)
        mask = builder.sext(arguments[0], word)
        return builder.asm(ir.FunctionType(word, [word]), "", "=r,0", [mask], side_effect=False)

    return types.int64(types.boolean), generate
