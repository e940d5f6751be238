"""Seeded misspellings, and how often the right word is among their ten nearest neighbours."""

import random


def dropped_letters(commonest):
    """Of 200 long words among the first 10,000, each without one of its inner letters."""
    draw, known, typos = random.Random(1), set(commonest), {}
    for word in draw.sample([word for word in commonest[:10_000] if len(word) >= 8], 200):
        at = draw.randrange(1, len(word) - 1)
        typos[word[:at] + word[at + 1 :]] = word
    return {wrong: right for wrong, right in typos.items() if wrong not in known}


def share_found(typos, neighbours):
    return sum(right in neighbours(wrong) for wrong, right in typos.items()) / len(typos)
