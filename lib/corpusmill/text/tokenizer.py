"""Tokenizing many texts at a time into codes of one growing dictionary."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, string_buffers, to_numpy
from corpusmill.kernels.byte_masks import MASK_BYTES
from corpusmill.kernels.interner import Interner
from corpusmill.kernels.strings import padded, take
from corpusmill.text import scan
from corpusmill.text.chunks import TERMINATORS, chunk_units
from corpusmill.text.settings import TextSettings

BATCH_BYTES = 1 << 20

_PUNCTUATED = rf"[.！？{TERMINATORS}][\"'\p{{Pe}}\p{{Pf}}]*$"
_DOTTED_AND_CLOSED = r"^\PL*(?:\pL\.){2,}[^\pL!?]*$"


@dataclass(frozen=True)
class Tokenized:
    codes: Array
    sentence_texts: Array
    """For each sentence, the number of its text in the batch."""
    sentence_lengths: Array


class Tokenizer:
    def __init__(self, settings: TextSettings) -> None:
        self._settings = settings
        self._on_whitespace = settings.tokenizer == "whitespace"
        self._by_lines = settings.sentences == "lines"
        self._classes = scan.byte_classes(self._on_whitespace)
        self._flags = np.empty(0, np.uint8)
        self.dictionary = Interner()

    def tokenize_all(self, batches: Iterable[pa.Array]) -> Tokenized:
        """Tokenize any amount of text, in batches that stay in the CPU's cache."""
        parts, done = [(np.empty(0, np.int32),) * 3], 0
        for texts in batches:
            step = max(len(texts) * BATCH_BYTES // max(texts.nbytes, 1), 1)
            for start in range(0, len(texts), step):
                part = self.tokenize(texts[start : start + step])
                numbers = part.sentence_texts + done + start
                parts.append((part.codes, numbers, part.sentence_lengths))
            done += len(texts)
        return Tokenized(*map(np.concatenate, zip(*parts, strict=True)))

    def tokenize(self, texts: pa.Array) -> Tokenized:
        raw, offsets = string_buffers(texts)
        data = padded(raw, np.zeros(MASK_BYTES, np.uint8))
        starts = ends = np.empty(0, np.int64)
        if not self._on_whitespace:
            every = self._settings.splits_chunks
            starts, ends = scan.non_ascii_chunks(data, offsets, self._classes, every)
        chunks = Interner()
        chunk_codes = chunks.add_spans(data, starts, ends)
        ready = chunk_units(chunks.strings().to_pylist(), len(data), self._settings)
        if not self._on_whitespace and not self._settings.keep_case:
            scan.lower_ascii(data)  # only now, since a chunk's `I` may stand for `ı`
        spans = scan.scan_units(
            *(data, offsets, self._classes, self._on_whitespace, self._by_lines),
            *(starts, ends, chunk_codes),
            *(ready.blank, ready.offsets, ready.starts, ready.ends),
        )
        units = self.dictionary.add_spans(padded(data, ready.data), *spans)
        new_words = self.dictionary.strings(start=len(self._flags))
        self._flags = np.append(self._flags, self._flags_of(new_words))
        return Tokenized(*scan.cut_sentences(units, self._flags, not self._by_lines))

    def _flags_of(self, words: pa.Array) -> Array:
        if self._on_whitespace:
            ending = to_numpy(pc.match_substring_regex(words, _PUNCTUATED))
            closed = to_numpy(pc.match_substring_regex(words, _DOTTED_AND_CLOSED))
            return (ending & ~closed) * np.uint8(scan.ENDS_SENTENCE)
        data, offsets = string_buffers(words)  # few words have a full stop
        dotted = np.unique(offsets.searchsorted(np.flatnonzero(data == ord(".")), "right") - 1)
        is_abbreviation = list(map(_is_abbreviation, take(words, dotted).to_pylist()))
        flags = np.zeros(len(words), np.uint8)
        flags[dotted[np.array(is_abbreviation, bool)]] = scan.ABBREVIATION
        return flags


def _is_abbreviation(word: str) -> bool:
    """Single letters with a full stop between each two, as in `u.s`."""
    return len(word) % 2 == 1 and word[::2].isalpha() and not word[1::2].strip(".")
