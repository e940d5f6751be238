"""Cutting the texts of test items into the rows of `overlap_texts`."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, offsets_of, run_starts, string_buffers, to_arrow
from corpusmill.curation.overlap.items import Item
from corpusmill.curation.overlap.letters import without_punctuation
from corpusmill.kernels.strings import take
from corpusmill.text.settings import TextSettings
from corpusmill.text.tokenizer import Tokenizer

_MOST_RUNS = 256
"""Of one stretch, so that a row group is small however long the texts are."""


class StretchCutter:
    """Takes batches of items in order. A run belongs to the item in which it starts."""

    def __init__(self, run_words: int) -> None:
        self._run_words = run_words
        self.counts = Counter[str]()
        # The last words so far may start runs that the next batch ends. Each has its item, and
        # its passage: a number that texts share if a run may cross from one to the other.
        self._words = pa.array([], pa.string())
        self._items = self._passages = np.empty(0, np.int64)
        self._last_passage = 0

    def cut(self, numbers: Array, items: Sequence[Item]) -> pa.Table:
        texts = [text.encode(errors="replace") for item in items for text in item.texts]
        owners = np.repeat(np.arange(len(items)), [len(item.texts) for item in items])
        continues = np.array([item.continues for item in items])[owners]
        passages = self._last_passage + np.cumsum(~continues)
        self._last_passage += int(np.count_nonzero(~continues))
        words, text_of_word = _words_of(pa.array(texts, pa.string()))

        is_long = np.bincount(text_of_word, minlength=len(texts)) >= self._run_words
        self.counts["items"] += len(items)
        self.counts["short_items"] += len(items) - len(np.unique(owners[is_long]))
        self.counts["words"] += len(words)
        self.counts["letter_bytes"] += len(string_buffers(words)[0])

        self._words = pa.concat_arrays([self._words, words])
        self._items = np.append(self._items, numbers[owners][text_of_word])
        self._passages = np.append(self._passages, passages[text_of_word])
        return self._take_stretches()

    def _take_stretches(self) -> pa.Table:
        words, items, passages = self._words, self._items, self._passages
        reach = self._run_words - 1
        done = max(len(words) - reach, 0)
        self._words, self._items, self._passages = words[done:], items[done:], passages[done:]

        starts = np.flatnonzero(passages[:done] == passages[reach:])
        self.counts["runs"] += len(starts)
        is_first = run_starts(items[starts]) | run_starts(passages[starts])
        is_first[::_MOST_RUNS] = True
        firsts = starts[is_first]
        lengths = np.diff(np.flatnonzero(is_first), append=len(starts)) + reach
        offsets = offsets_of(lengths)
        places = np.arange(offsets[-1]) + np.repeat(firsts - offsets[:-1], lengths)
        lists = pa.ListArray.from_arrays(to_arrow(offsets, pa.int32()), take(words, places))
        return pa.table({"item": to_arrow(items[firsts]), "words": pc.binary_join(lists, " ")})


def _words_of(texts: pa.Array) -> tuple[pa.Array, Array]:
    """The letters and digits of each word, and the number of its text."""
    tokenizer = Tokenizer(TextSettings())
    tokens = tokenizer.tokenize_all([texts])
    dictionary = without_punctuation(tokenizer.dictionary.strings(), "")
    has_letters = (np.diff(string_buffers(dictionary)[1]) > 0)[tokens.codes]
    numbers = np.repeat(tokens.sentence_texts, tokens.sentence_lengths)
    return take(dictionary, tokens.codes[has_letters]), numbers[has_letters]
