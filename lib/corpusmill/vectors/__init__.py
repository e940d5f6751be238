"""Word co-occurrence and PPMI."""
