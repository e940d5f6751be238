"""How can a query ask a few files, and not one for each segment?

The postings, positions and lengths of many segments go in, and a search unit comes out, sorted by
term. A unit holds every row of its segments, so only its list of hidden rows changes afterwards.
"""
