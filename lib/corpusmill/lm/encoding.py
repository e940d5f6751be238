"""Stored tokens or raw text as a model's symbols. Text is tokenized as its training text was."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, Column
from corpusmill.corpus.batching import sentence_runs
from corpusmill.corpus.segments import Segment
from corpusmill.kernels.interner import Interner
from corpusmill.lm.symbols import FIRST_WORD, UNKNOWN_ID, Shape
from corpusmill.lm.windows import windows_of
from corpusmill.text.tables import WORD_IDS
from corpusmill.text.tokenizer import Tokenizer
from corpusmill.text.vocabulary import Vocabulary, places_among


def live_symbols(segment: Segment, known: Array, most: int | None = None) -> tuple[Array, Array]:
    """As `Segment.live_bodies`. `known` has the id in the corpus's vocabulary of each word."""
    ids = places_among(known, segment[WORD_IDS].array("id"), UNKNOWN_ID)
    codes, lengths = segment.live_bodies(most)
    return (ids + FIRST_WORD).take(codes), lengths


@dataclass(frozen=True)
class EncodedTexts:
    words: Array
    """The symbol of each token."""
    codes: Array
    """The same tokens, with unknown words still told apart."""
    lengths: Array
    owners: Array
    """The number of each sentence's text."""

    def windows(self, shape: Shape, most: int) -> Iterator[tuple[Array, Array]]:
        """Yield runs of about `most` windows, with the number of each window's text."""
        done = 0
        for words, lengths in sentence_runs(self.words, self.lengths, most):
            owners = self.owners[done : done + len(lengths)]
            done += len(lengths)
            yield windows_of(shape, words, lengths), np.repeat(owners, lengths + 1)


class Encoder:
    """Holds the vocabulary in memory. `unknown` is the symbol for any other word."""

    def __init__(self, vocabulary: Vocabulary, unknown: int) -> None:
        self._text = vocabulary.text
        self._unknown = unknown
        self._words = Interner()
        for rows in vocabulary.stored.batches(["word"], groups_at_once=16):
            self._words.add(rows["word"])
        self._known = self._words.size

    def encode(self, batches: Iterable[pa.Array]) -> EncodedTexts:
        tokenizer = Tokenizer(self._text)
        text = tokenizer.tokenize_all(batches)
        words = tokenizer.dictionary.strings()
        return self.encode_tokens(words, text.codes, text.sentence_lengths, text.sentence_texts)

    def encode_tokens(
        self, dictionary: Column, codes: Array, lengths: Array, owners: Array
    ) -> EncodedTexts:
        """Encode text that the model's tokenizer has tokenized already."""
        ids = self._words.add(dictionary)
        symbols = np.where(ids < self._known, ids + FIRST_WORD, self._unknown).astype(np.int32)
        return EncodedTexts(symbols.take(codes), codes, lengths, owners)
