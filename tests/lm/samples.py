"""Seeded text with a few common words and many rare ones."""

import random

METHODS = [
    {"smoothing": "modified-kneser-ney"},
    {"smoothing": "kneser-ney"},
    {"smoothing": "absolute", "discount": 0.5},
    {"smoothing": "interpolated", "gamma": 3.0},
    {"smoothing": "mle"},
]
PRUNINGS = [{}, {"min_counts": [1, 2, 3]}, {"min_counts": [2]}, {"max_vocabulary": 12}]


def sentences(seed, count=120):
    draw = random.Random(seed)
    return [
        [f"w{int(draw.paretovariate(0.6)) % 200}" for _ in range(draw.randint(1, 9))]
        for _ in range(count)
    ]


def named(settings):
    return "-".join(map(str, settings.values())) or "whole"
