from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from corpusmill.kernels.block import slices
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.keys import KeyLayout
from corpusmill.lm.count_ngrams import count_ngrams, most_words
from corpusmill.lm.lower_orders import OrderCascade, OutsideCounts, outside_tally
from corpusmill.lm.symbols import END_ID, FIRST_WORD, PAD, START_ID
from tests.support.samples import codes_and_lengths, items_of, random_sentences

NARROW, WIDE = [0, 1, 2, 3], [0, 2**21, 2**21 + 1, 2**33]
every_order = pytest.mark.parametrize("order", range(1, 7))
both_widths = pytest.mark.parametrize("ids", [NARROW, WIDE], ids=["narrow", "wide"])


def layout_for(ids, order):
    return KeyLayout.of(*[int(ids[-1]) + 1 + FIRST_WORD] * order)


def counted(sentences, ids, layout, budget_bytes=1 << 20):
    blocks = list(count_ngrams(*codes_and_lengths(sentences), np.array(ids), layout, budget_bytes))
    return Counts.merge(blocks) if blocks else Counts(np.empty((0, layout.width + 1), np.int64))


@every_order
def test_a_dictionary_whose_codes_need_keys_of_several_words(rng, order):
    ids = np.arange(2**21) * 3
    sentences = [rng.choice([0, 5, 2**21 - 1], size).tolist() for size in rng.integers(1, 9, 40)]
    assert model(sentences, ids, order) == slow_model(sentences, ids.tolist(), order)


def marked(sentence, ids):
    return [START_ID, *(ids[code] for code in sentence), END_ID]


def slow_model(sentences, ids, order, min_count=1, repeats=1):
    counts = Counter()
    for sentence in sentences:
        symbols = marked(sentence, ids)
        counts[()] += (len(symbols) - 1) * repeats
        for length in range(1, order + 1):
            for at in range(len(symbols) - length + 1):
                counts[tuple(symbols[at : at + length])] += repeats
    return [
        (gram, count, 0 if gram == (START_ID,) else count / counts[gram[:-1]])
        for gram, count in sorted(counts.items(), key=lambda item: (len(item[0]), item[0]))
        if gram and count >= min_count
    ]


def model(sentences, ids, order, boundaries=(), chunk_bytes=1 << 20, min_count=1, repeats=1):
    """Counts in two runs, and scores each key range on its own, as the stage does."""
    layout = layout_for(ids, order)
    runs = [counted(some, ids, layout) for some in (sentences[::2], sentences[1::2])]
    for run in runs:
        run.counts[:] *= repeats
    keys = np.array(boundaries, np.int64).reshape(-1, layout.width)
    tally = sum(outside_tally(layout, keys, run) for run in runs)
    merged = Counts.merge(runs)
    cuts = [sum(key < boundary for key, _ in items_of(merged)) for boundary in boundaries]
    found = []
    for index, span in enumerate(pairwise([0, *cuts, len(merged)])):
        outside = OutsideCounts.of(tally[index], layout, keys, index)
        cascade = OrderCascade(layout, outside, min_count)
        for scored in cascade.run(slices(merged.slice(*span), chunk_bytes)):
            grams = map(tuple, np.stack(scored.words, axis=1).tolist())
            found += zip(grams, scored.counts.tolist(), scored.scores.tolist(), strict=True)
    return sorted(found, key=lambda row: len(row[0]))


def keys_of(sentences, ids, order):
    return [key for key, _ in items_of(counted(sentences, ids, layout_for(ids, order)))]


def test_on_paper():
    a, b = 0, 1
    assert model([[a, b], [a]], NARROW, 2) == [
        ((START_ID,), 2, 0),
        ((END_ID,), 2, 2 / 5),
        ((a,), 2, 2 / 5),
        ((b,), 1, 1 / 5),
        ((START_ID, a), 2, 1),
        ((a, END_ID), 1, 1 / 2),
        ((a, b), 1, 1 / 2),
        ((b, END_ID), 1, 1),
    ]


@every_order
@both_widths
def test_one_padded_ngram_starts_at_every_symbol(rng, order, ids):
    sentences, layout = random_sentences(rng, len(ids), 60), layout_for(ids, order)
    expected = Counter()
    for sentence in sentences:
        symbols = [symbol + FIRST_WORD for symbol in marked(sentence, ids)]
        expected.update(
            tuple([*symbols[at:], *[PAD] * order][:order]) for at in range(len(symbols))
        )
    run = counted(sentences, ids, layout)
    grams = zip(*(layout.unpack(run.rows, field).tolist() for field in range(order)), strict=True)
    assert list(zip(grams, run.counts.tolist(), strict=True)) == sorted(expected.items())


@both_widths
def test_runs_and_blocks_change_nothing(rng, monkeypatch, ids):
    sentences, layout = random_sentences(rng, len(ids), 60), layout_for(ids, 3)
    expected = items_of(counted(sentences, ids, layout))
    monkeypatch.setattr("corpusmill.lm.count_ngrams._BLOCK_KEYS", 7)
    assert items_of(counted(sentences, ids, layout, budget_bytes=1000)) == expected


@pytest.mark.parametrize("order", range(2, 7))
def test_the_most_words_are_those_that_fit_one_word(order):
    widths = [layout_for([most_words(order) - 1 + more], order).width for more in (0, 1)]
    assert widths == [1, 2]


def test_no_sentences():
    layout = layout_for(NARROW, 3)
    assert len(counted([], NARROW, layout)) == 0
    assert list(OrderCascade(layout, OutsideCounts(), 1).run([])) == []


@every_order
@both_widths
@pytest.mark.parametrize("chunk_bytes", [1, 100, 1 << 20])
def test_cuts_and_chunks_change_nothing(rng, order, ids, chunk_bytes):
    sentences = random_sentences(rng, len(ids), 20)
    # Boundaries come from a sample, so the data need not hold them, and a range can be empty.
    keys = keys_of(sentences + random_sentences(rng, len(ids), 10), ids, order)
    for share, min_count in [(0, 1), (0.05, 1), (0.3, 3), (1, 1)]:
        boundaries = [key for key in keys if rng.random() < share]
        found = model(sentences, ids, order, boundaries, chunk_bytes, min_count)
        assert found == slow_model(sentences, ids, order, min_count)


def test_counts_above_31_bits(rng):
    sentences, repeats = random_sentences(rng, 4, 20), 2**31 + 1
    found = model(sentences, WIDE, 3, keys_of(sentences, WIDE, 3)[::7], repeats=repeats)
    assert found == slow_model(sentences, WIDE, 3, repeats=repeats)


def test_the_scores_after_each_context_sum_to_one(rng):
    sums = Counter()
    for gram, _, score in model(random_sentences(rng, 4, 50), NARROW, 4):
        sums[gram[:-1]] += score
    assert sums == pytest.approx(dict.fromkeys(sums, 1))
    assert {len(context) for context in sums} == {0, 1, 2, 3}
