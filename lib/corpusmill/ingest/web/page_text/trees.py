"""Sending many blocks down the trees of a forest at once, each in a lane of a vector."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from corpusmill.arrays import Array
from corpusmill.kernels.jit import Bytes, Int32s, kernel

DEPTH = 6
_LEAVES = 1 << DEPTH
_LANES = 32
_VECTOR, _INDEX = ir.VectorType(ir.IntType(8), _LANES), ir.IntType(32)


@kernel
def sum_leaves(
    levels: Bytes, width: int, features: Int32s, thresholds: Int32s, leaves: Int32s
) -> Array:
    """For each `width` levels, the sum of the leaves that they lead to. The rest is a `Forest`."""
    sums, limits = np.zeros(len(levels) // width, np.int64), thresholds.astype(np.uint8)
    by_feature, reached = np.zeros(width * _LANES, np.uint8), np.empty(_LANES, np.uint8)
    for first in range(0, len(sums), _LANES):
        size = min(_LANES, len(sums) - first)
        for lane in range(size):
            for feature in range(width):
                level = levels[np.uint64((first + lane) * width + feature)]
                by_feature[np.uint64(feature * _LANES + lane)] = level
        for tree in range(0, len(leaves), _LEAVES):
            _descend(by_feature, features, limits, tree, reached)
            for lane in range(size):
                sums[np.uint64(first + lane)] += leaves[np.uint64(tree + reached[lane])]
    return sums


@intrinsic
def _descend(
    _typing: Any, by_feature: Any, features: Any, limits: Any, tree: Any, reached: Any
) -> Any:
    """Put each lane's leaf of the tree that starts at `tree` in `reached`.

    Testing all 63 splits for all lanes takes fewer steps than following six for each lane.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def place(argument: int, at: Any) -> Any:
            array = context.make_array(signature.args[argument])
            return builder.gep(array(context, builder, arguments[argument]).data, [at])

        def leaf_below(split: int) -> Any:
            if split >= _LEAVES:
                return _VECTOR([split - _LEAVES] * _LANES)
            left, right = leaf_below(2 * split), leaf_below(2 * split + 1)
            at = builder.add(arguments[3], arguments[3].type(split))
            feature, limit = builder.load(place(1, at)), builder.load(place(2, at))
            levels = place(0, builder.mul(feature, _INDEX(_LANES)))
            levels = builder.load(builder.bitcast(levels, _VECTOR.as_pointer()), align=1)
            limit = builder.insert_element(_VECTOR(ir.Undefined), limit, _INDEX(0))
            limit = builder.shuffle_vector(limit, limit, ir.VectorType(_INDEX, _LANES)(None))
            return builder.select(builder.icmp_signed(">", levels, limit), right, left)

        out = builder.bitcast(place(4, _INDEX(0)), _VECTOR.as_pointer())
        builder.store(leaf_below(1), out, align=1)
        return context.get_dummy_value()

    return types.void(by_feature, features, limits, types.int64, reached), generate
