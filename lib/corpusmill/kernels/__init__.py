"""How are many keys sorted, counted and merged quickly, whatever they stand for?

Arrays come in, and arrays or sorted blocks go out. `jit` says how a kernel is compiled.
Hot loops cast an index to `np.uint64` or `np.uint32`, which spares the check for a negative one.
"""
