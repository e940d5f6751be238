"""Which pages, hosts and domains matter, and which are related, by the links between them?

In come the links of the corpus. Out go the link matrix, PageRank, HITS, co-citation, coupling and
impact factors. Nodes are numbered in the order of their ids and cut into blocks; a stripe of the
matrix holds the edges into one block.
"""
