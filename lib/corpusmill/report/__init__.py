"""What does a snapshot hold? A snapshot goes in, and one self-contained HTML page comes out.

`ingest`, `main_text`, `filters`, `words`, `graph` and `run` each make a section of cards, which
`page` renders.
"""
