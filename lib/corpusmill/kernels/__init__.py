"""How are many keys sorted, counted and merged quickly, whatever they stand for?

Arrays come in, and arrays or sorted blocks go out. `jit` says how a kernel is compiled.
"""
