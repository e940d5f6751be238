"""Which records do the input files hold, and which of them count as documents?

Files of documents or links go in. Immutable segments come out, with a status for each row and the
tables of duplicates, aliases and rejects. `open_input` compares the files with the root's source
manifest before a build starts, and `stage` then reads what has changed.
"""
