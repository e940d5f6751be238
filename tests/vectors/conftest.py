import itertools
import random

import pytest

import corpusmill
from tests.support.roots import jsonl, texts

TOPICS = [
    ["kitten", "puppy", "rabbit", "hamster", "ferret", "parrot"],
    ["copper", "silver", "nickel", "cobalt", "titanium", "bronze"],
    ["violin", "trumpet", "clarinet", "oboe", "cello", "flute"],
]


@pytest.fixture
def topics():
    return TOPICS


@pytest.fixture
def build(in_process, tmp_path):
    """By default from sentences that each keep to one topic, but for one word in ten."""
    numbers, draw, every = itertools.count(), random.Random(1), sum(TOPICS, [])  # noqa: RUF017
    topical = [
        " ".join(draw.choice(every if draw.random() < 0.1 else topic) for _ in range(8))
        for topic in TOPICS * 300
    ]

    def build(stages, bodies=topical, **settings):
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        (folder / "a.jsonl").write_bytes(jsonl(texts(*bodies)))
        build.result = corpusmill.build(
            folder / "a.jsonl", folder / "root", stages=stages, settings=settings
        )
        return folder / "root"

    return build
