from collections import defaultdict
from dataclasses import replace
from math import log2

import numpy as np
import pytest

import corpusmill
from corpusmill.store.reader import StoredTable
from corpusmill.store.writer import write_table
from corpusmill.vectors import ppmi_reader
from corpusmill.vectors.ppmi import ppmi_bits, smoothed_sum, to_six_digits
from corpusmill.vectors.tables import COOCCURRENCE, MARGINALS
from tests.support.plain import cosine
from tests.support.roots import Decoded, scores


def ppmi(counts, smoothing):
    words, contexts = np.nonzero(counts)
    totals = counts.sum(axis=1)
    smoothed_sum = float((totals**smoothing).sum())
    bits = np.zeros(counts.shape)
    bits[words, contexts] = ppmi_bits(
        counts[words, contexts], totals[words], totals[contexts], smoothing, smoothed_sum
    )
    return bits


def test_on_paper():
    assert ppmi(np.array([[1, 3], [3, 1]]), 1.0).ravel() == pytest.approx(
        [0, log2(1.5), log2(1.5), 0]
    )


@pytest.mark.parametrize("smoothing", [0.75, 1.0])
@pytest.mark.parametrize("scale", [1, 2**40])
def test_equals_the_definition(rng, smoothing, scale):
    counts = rng.integers(1, 30, (9, 9)) ** 2
    counts += counts.T
    joint, smoothed = counts / counts.sum(), counts.sum(axis=0) ** smoothing
    expected = np.log2(joint / np.outer(joint.sum(axis=1), smoothed / smoothed.sum())).clip(0)
    assert ppmi(counts * scale, smoothing) == pytest.approx(expected, abs=1e-12)


def test_independent_words_score_exactly_zero(rng):
    frequencies = rng.integers(1, 10_000, 50)
    assert not ppmi(np.outer(frequencies, frequencies), 1.0).any()


def test_rounding_keeps_six_digits_at_any_size(rng):
    weights = np.append(np.exp(rng.uniform(-27, 27, 10_000)), [1, 0.75, 2 - 1e-9])
    rounded = to_six_digits(weights)
    assert np.abs(rounded / weights - 1).max() < 5e-7
    assert rounded[-3:].tolist() == [1, 0.75, 2]


def test_the_smoothed_sum_is_the_same_however_it_is_cut(rng, storage):
    totals = rng.zipf(1.2, 1000) % 10**12 + 1

    def in_files(count):
        cut = np.array_split(np.arange(1000), count)
        files = (write_table(storage, MARGINALS, word=at, total=totals[at]) for at in cut)
        return sum(smoothed_sum(0.75, StoredTable(storage, MARGINALS, tuple(f))) for f in files)

    assert in_files(1) == in_files(7) == pytest.approx((totals**0.75).sum(), rel=1e-12)


@pytest.fixture
def bodies(rng):
    return [" ".join(f"w{n % 90}" for n in rng.zipf(1.3, 12)) for _ in range(500)]


@pytest.mark.parametrize(
    "options", [{}, {"smoothing": 1, "shift": 1.5}, {"weighting": "tfidf"}], ids=str
)
def test_answers_from_counts_equal_those_of_the_table(build, bodies, monkeypatch, options):
    """A common word fills many row groups, and the words are taken in several ranges."""
    small_groups = replace(COOCCURRENCE, group_rows=60)
    monkeypatch.setattr("corpusmill.vectors.stages.cooccurrence.COOCCURRENCE", small_groups)
    settings = {"cooccurrence": {"weighting": "harmonic"}, "spark": {"partitions": 3}}
    corpus = corpusmill.open(build("ppmi", bodies, ppmi=options, **settings))
    rows = defaultdict(dict)
    for (word, context), weight in Decoded(corpus).ppmi.items():
        rows[word][context] = weight
    for word in ("w1", "w40"):
        for context in ("w1", "w2", *list(rows[word])[:3]):
            assert corpus.ppmi(word, context)["ppmi"] == pytest.approx(rows[word].get(context, 0))
        cosines = {other: cosine(rows[word], row) for other, row in list(rows.items())}
        expected = {other: score for other, score in cosines.items() if score and other != word}
        at_once = corpus.similar(word, 1000)
        assert scores(at_once, "word") == pytest.approx(expected, abs=1e-6)
        with monkeypatch.context() as patch:
            patch.setattr(ppmi_reader, "_WORDS_AT_ONCE", 35)
            assert corpus.similar(word, 1000) == at_once
            assert corpus.similar(word, 5) == at_once[:5]


def test_totals_that_outgrow_the_budget_change_nothing(build, bodies, monkeypatch):
    held = corpusmill.open(build("ppmi", bodies))
    collocations = held.collocations(20, min_count=2)
    monkeypatch.setattr("corpusmill.engine.executor.Executor.shuffle_bytes", 1 << 10)
    monkeypatch.setattr("corpusmill.vectors.collocations._TOTALS_BYTES", 1 << 9)
    streamed = corpusmill.open(build("ppmi", bodies))
    assert streamed.table("ppmi") == held.table("ppmi")
    assert streamed.collocations(20, min_count=2) == collocations


def test_a_pair_takes_under_seven_bytes_with_its_count_and_weight(build, rng):
    bodies = [" ".join(f"w{n}" for n in rng.zipf(1.2, 500) % 3000) for _ in range(100)]
    tables = corpusmill.open(build("ppmi", bodies)).tables()
    size_bytes = sum(table["bytes"] for name, table in tables.items() if name.startswith("ppmi"))
    assert size_bytes + tables["cooccurrence"]["bytes"] < 7 * tables["cooccurrence"]["rows"]
