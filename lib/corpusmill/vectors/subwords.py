"""The character n-grams of a word."""

SHORTEST, LONGEST = 3, 6


def ngrams_of(word: str) -> list[str]:
    """A space marks each end, since no word can hold one."""
    marked = f" {word} "
    sizes = range(SHORTEST, LONGEST + 1)
    return [marked[at : at + size] for size in sizes for at in range(len(marked) - size + 1)]
