import unicodedata

import pyarrow as pa

from corpusmill.lm.punctuation import count_characters


def plain_counts(text):
    categories = [unicodedata.category(character) for character in text if not character.isspace()]
    counted = [name for name in categories if name[0] != "M" and name != "Cf"]
    alphanumeric = sum(name[0] in "LN" for name in counted)
    return [alphanumeric, len(counted) - alphanumeric]


def test_counts_worked_out_by_hand():
    texts = ["left out", "Tea, 2 cups!", "", "e\u0301\u00a0→ 茶。", "👩\u200d🔬𠀀\U0010ffff"]
    assert count_characters(pa.array(texts)[1:]).tolist() == [[8, 2], [0, 0], [2, 2], [1, 3]]


def test_counts_equal_those_by_category(rng):
    points = [*range(0xD800), *range(0xE000, 0x20100)]
    texts = [chr(point) for point in points]
    for size in rng.integers(0, 80, 500):
        is_ascii = rng.random(size) < 0.9
        places = rng.integers(0, len(points), size)
        places[is_ascii] %= 128
        texts.append("".join(chr(points[place]) for place in places))
    assert count_characters(pa.array(texts)).tolist() == list(map(plain_counts, texts))
