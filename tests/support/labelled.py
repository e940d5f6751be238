"""Seeded labelled documents, and a model's coefficients by name."""

import random

import numpy as np
import pyarrow.parquet as pq

PLAIN = {"index.stemmer": "none", "index.stopwords": "none"}
WORDS = [f"w{n}" for n in range(10)]


def labelled(seed=1, count=120):
    """Each class favours some words. `y` and `z` are linear in the counts."""
    draw, records = random.Random(seed), []
    for number in range(count):
        kind = draw.choice([0, 0, 1, 2])
        words = draw.choices(
            WORDS, [1 + 3 * (n % 3 == kind) for n in range(10)], k=draw.randint(3, 9)
        )
        records.append(
            {
                "id": str(number),
                "text": " ".join(words),
                "label": "abc"[kind],
                "tags": [tag for tag in ("w1", "w2") if (tag in words) != (draw.random() < 0.1)],
                "y": 5 + 2 * words.count("w0") - 3 * words.count("w4"),
                "z": 100 * words.count("w9"),
            }
        )
    return records


def coefficients(model):
    """The names of the features, and a row for each and for the intercepts."""
    names, weights = (pq.read_table(model / "tables" / t)[0] for t in ("features", "coefficients"))
    return names.to_pylist(), np.array(weights.to_pylist())
