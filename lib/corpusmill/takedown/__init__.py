"""Blocks: keeping a document out of every answer, whichever snapshot gives it.

A root has rules, which users write, and marks, which ingest learns from the records that the rules
match. Ingest applies both. For a snapshot that is older than they are, a mask does.
"""
