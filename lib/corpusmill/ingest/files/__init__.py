"""Which files an input names, how they are split among tasks, and their decompressed bytes."""
