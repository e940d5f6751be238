"""What the index lists: a term is a word after analysis."""

Term = tuple[str, bool]
"""A term's spelling, and whether it is a stop word."""
Phrase = tuple[Term, ...]
"""Terms that must follow one another; mostly just one."""
