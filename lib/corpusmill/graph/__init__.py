"""The link graph, PageRank and HITS."""
