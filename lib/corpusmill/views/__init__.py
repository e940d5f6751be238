"""The tables of a snapshot without dead rows, and with words and ids in place of codes."""
