from collections import Counter, defaultdict
from types import SimpleNamespace

import numpy as np
import pytest

from corpusmill.index.invert import invert
from corpusmill.index.posting_sums import document_sizes, term_frequencies
from corpusmill.index.term_codes import regroup_codes
from corpusmill.index.units.block_bounds import BLOCK_DOCUMENTS, block_bounds
from corpusmill.index.units.merge import lay_out_runs
from tests.support.samples import codes_and_lengths, int32s, random_sentences

FIELDS, TERMS = 2, 12
TERM_OF_CODE = [3, 0, 3, -1, 1, 2, 5, 6, 7, 8, 9, 10, 11, 0]  # no code has term 4
STOP = np.isin(np.arange(TERMS), [0, 7])
NO_POSTING = 2**31 - 1


def inverted(texts, term_of_code, terms, keys=()):
    codes, lengths = codes_and_lengths(texts)
    keys = keys or [[] for _ in term_of_code]
    offsets, listed = (
        int32s([0, *np.cumsum(list(map(len, keys)))]),
        int32s([k for own in keys for k in own]),
    )
    return invert(codes, int32s(term_of_code), offsets, listed, terms, lengths.astype(np.int64))


def test_a_word_takes_a_position_for_each_key():
    found = inverted([[0, 1, 2, 0]], [3, 4, -1], 5, keys=[[], [0, 1, 0], [2]])
    _, cf, _, _, positions = (column.tolist() for column in found)
    assert (cf, positions) == ([2, 1, 1, 2, 1], [1, 3, 2, 4, 0, 5, 1])


def test_a_word_gets_a_code_in_each_group_that_has_it():
    runs, groups = np.array([0, 2, 4, 4, 6]), np.array([1, 0, 2, 1])
    new, old, ends = regroup_codes(int32s([3, 1, 1, 1, 0, 3]), 4, runs, groups, 3)
    assert (new.tolist(), old.tolist(), ends.tolist()) == (
        [3, 2, 0, 0, 1, 3],
        [1, 0, 1, 3],
        [1, 4, 4],
    )


@pytest.fixture(params=[1, BLOCK_DOCUMENTS, BLOCK_DOCUMENTS + 1, 2 * BLOCK_DOCUMENTS, 700])
def index(request, rng):
    """A segment inverted both ways. Every body holds term 3, and some titles are empty."""
    count = request.param
    texts = random_sentences(rng, len(TERM_OF_CODE), count * FIELDS)
    texts = [text[1:] if at % FIELDS else [*text, 0] for at, text in enumerate(texts)]
    slow = [defaultdict(list) for _ in range(TERMS)]
    for number, text in enumerate(texts):
        for position, code in enumerate(text):
            if TERM_OF_CODE[code] >= 0:
                slow[TERM_OF_CODE[code]][number].append(position)
    postings, cf, numbers, tf, positions = inverted(texts, TERM_OF_CODE, TERMS)
    return SimpleNamespace(
        slow=slow,
        count=count,
        postings=postings,
        cf=cf,
        texts=numbers,
        rows=numbers // FIELDS,
        tf=tf,
        positions=positions,
    )


def test_on_paper():
    found = [part.tolist() for part in inverted([[1, 0, 1], [], [2, 1]], [0, 1, -1], 2)]
    assert found == [[1, 2], [1, 3], [0, 0, 2], [1, 2, 1], [1, 0, 2, 1]]


def test_texts_without_tokens():
    assert [len(part) for part in inverted([[], []], [], 0)] == [0] * 5


def test_positions_far_into_a_text():
    *_, tf, positions = inverted([[0] * 70_000 + [1, 2]], [0, 1, 2], 3)
    assert tf.tolist() == [70_000, 1, 1]
    assert positions[-2:].tolist() == [70_000, 70_001]


def test_many_short_and_empty_texts(rng):
    texts = [[0] * length for length in rng.choice([0, 0, 1, 2, 31, 32, 33], 500)]
    _, _, numbers, tf, positions = inverted(texts, [0], 1)
    assert numbers.tolist() == [number for number, text in enumerate(texts) if text]
    assert tf.tolist() == [len(text) for text in texts if text]
    assert positions.tolist() == [position for text in texts for position in range(len(text))]


def test_runs_are_laid_out_by_group():
    totals, starts = lay_out_runs(int32s([2, 0, 2, 0]), int32s([5, 1, 3, 2]), 4)
    assert (totals.tolist(), starts.tolist()) == ([3, 0, 8, 0], [3, 0, 8, 1])


def test_postings(index):
    lists = [positions for term in index.slow for positions in term.values()]
    assert index.postings.tolist() == [len(term) for term in index.slow]
    assert index.cf.tolist() == [sum(map(len, term.values())) for term in index.slow]
    assert index.texts.tolist() == [text for term in index.slow for text in term]
    assert index.tf.tolist() == [len(positions) for positions in lists]
    assert index.positions.tolist() == [position for positions in lists for position in positions]


def test_frequencies_cover_counted_rows_only(index, rng):
    counted = rng.random(index.count) < 0.7
    df, cf = term_frequencies(index.postings, index.rows, index.tf, counted.astype(np.int32))
    for number, term in enumerate(index.slow):
        texts = [text for text in term if counted[text // FIELDS]]
        assert df[number] == len({text // FIELDS for text in texts})
        assert cf[number] == sum(len(term[text]) for text in texts)


def test_sizes_leave_out_stop_words(index):
    lengths, tf = [0] * (index.count * FIELDS), [Counter() for _ in range(index.count)]
    for term in np.flatnonzero(~STOP):
        for text, positions in index.slow[term].items():
            lengths[text] += len(positions)
            tf[text // FIELDS][term] += len(positions)
    found = document_sizes(
        index.postings, STOP, index.texts, index.rows, index.tf, index.count, FIELDS
    )
    assert found[0].tolist() == lengths
    assert found[1].tolist() == [max(row.values()) for row in tf]


def test_block_bounds(index, rng):
    text_lengths = int32s(rng.integers(1, 1000, index.count * FIELDS))
    lengths = int32s(text_lengths.reshape(-1, FIELDS).sum(axis=1))
    expected, df, first = [], [], 0
    for term in index.slow:
        rows = sorted({text // FIELDS for text in term})
        df.append(len(rows))
        for start in range(0, len(rows), BLOCK_DOCUMENTS):
            block = rows[start : start + BLOCK_DOCUMENTS]
            members = [text for text in term if block[0] <= text // FIELDS <= block[-1]]
            for field in range(FIELDS if len(rows) > BLOCK_DOCUMENTS else 0):
                texts = [text for text in members if text % FIELDS == field]
                max_tf = max((len(term[text]) for text in texts), default=0)
                min_field = min((text_lengths[text] for text in texts), default=NO_POSTING)
                min_length = min((lengths[text // FIELDS] for text in texts), default=NO_POSTING)
                expected.append([first, field, block[-1], max_tf, min_field, min_length])
            first += len(members)
    found = block_bounds(
        index.postings, int32s(df), index.texts, index.rows, index.tf, text_lengths, lengths
    )
    assert found.tolist() == expected
    assert bool(expected) == (index.count > BLOCK_DOCUMENTS)
