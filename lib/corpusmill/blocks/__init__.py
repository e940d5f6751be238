"""Sorted blocks and the compiled kernels that sort, combine and merge them."""
