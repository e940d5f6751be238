"""How are documents stored, and how do the subjects read them?

Readers of input files yield a `Document` for each record, and ingest stores those in the tables
declared here. Later stages and queries get them back as segments: live rows, links and tokens.
"""
