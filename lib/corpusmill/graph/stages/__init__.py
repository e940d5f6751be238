"""The stages that build and rank the graph, and the distributed steps that they share."""
