"""How are a user's own files found, read and written?

Paths and URIs come in. File systems, decoded text and outputs that appear atomically go out.
The files of a root are the business of `store`.
"""
