"""Which documents hold a term, how often, and where?

The tokens of each segment come in. `analyzer` maps them to terms, by the `language_rules` of their
document, and `search_keys` adds what finds a word however it is typed. The stages write postings,
positions and lengths for each segment, then merge them into search `units` and count df and idf.
`reader` looks up single terms for a search; `live_index` streams all of them for an export.
"""
