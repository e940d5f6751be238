"""The graph, or a part of it, in the file formats of other tools."""
