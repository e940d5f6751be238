import json
from collections import Counter

import numpy as np
import pytest

from benchmarks.generated import WORD_BYTES, Shape, generate


def test_the_generated_corpus_has_the_laws_of_a_real_one(tmp_path):
    (text, (links,)), (again, _) = (generate(tmp_path / name, Shape(2000)) for name in "ab")
    (content,) = {file.read_bytes() for folder in (text, again) for file in folder.iterdir()}
    bodies = [json.loads(r)["text"].lower().replace(".", "").split() for r in content.splitlines()]
    words, lengths = [word for body in bodies for word in body], list(map(len, bodies))
    assert len(content) / len(words) == pytest.approx(WORD_BYTES, rel=0.05)
    counts = np.array([count for _, count in Counter(words).most_common()])
    assert counts[9] / counts[999] == pytest.approx(100, rel=0.2)
    assert 2.5 < len(counts) / len(set(words[: len(words) // 10])) < 5
    assert max(lengths) > 20 * np.median(lengths)
    degrees = np.bincount(np.loadtxt(links, int)[:, 1])
    assert degrees.max() > 100 * np.median(degrees)
