"""Twins of the kernels of `page_text`, in NumPy."""
