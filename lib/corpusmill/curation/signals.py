"""Measuring texts: the numbers in the tables `signals` and `lines`."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, to_numpy
from corpusmill.corpus.lines import split_lines, with_plain_line_ends
from corpusmill.curation.line_rules import fineweb_signals, ratio
from corpusmill.curation.lines import Columns, measure_lines
from corpusmill.curation.repetition import is_duplicate, repeated_ngram_characters
from corpusmill.curation.settings import FilterSettings
from corpusmill.curation.tables import DUPLICATE_ORDERS, TOP_ORDERS
from corpusmill.curation.words import Words
from corpusmill.kernels.interner import Interner
from corpusmill.kernels.jit import Int32s, Int64s, Matrix, kernel
from corpusmill.text.settings import TextSettings

_STOP_WORDS = ("the", "be", "to", "of", "and", "that", "have", "with")


def measure(bodies: Column, settings: TextSettings) -> tuple[Columns, Columns]:
    """The signals of each text, and the measures of each line. `row` numbers these texts."""
    texts = with_plain_line_ends(bodies)
    lists, characters = split_lines(texts), to_numpy(pc.utf8_length(texts))
    lines, words = measure_lines(lists.flatten(), settings)
    rows = lines["row"] = to_numpy(pc.list_parent_indices(lists))

    total = partial(np.bincount, rows, minlength=len(texts))
    first_lines = to_numpy(lists.offsets)
    word_offsets = words.offsets[first_lines]
    repeated = repeated_ngram_characters(words.codes, word_offsets, words.lengths)
    names = [f"top_{n}gram" for n in TOP_ORDERS] + [f"duplicate_{n}grams" for n in DUPLICATE_ORDERS]
    signals = {
        "characters": characters,
        "tokens": total(lines["tokens"]),
        "lines": total(~lines["is_blank"]),
        "sentences": total(lines["sentences"]),
        "lorem_ipsum_lines": total(lines["lorem_ipsum"]),
        "curly_bracket_lines": total(lines["curly_bracket"]),
        **dict(zip(names, ratio(repeated.T, characters), strict=True)),
        **_duplicate_paragraphs(texts, characters),
        **_duplicate_lines(lines, first_lines, characters),
        **_line_ends(lists),
        **_word_signals(words, word_offsets),
        **fineweb_signals(lines, len(texts), FilterSettings.fineweb_short_line),
    }
    return signals, lines


def _duplicates(what: str, rows: Array, codes: Array, lengths: Array, characters: Array) -> Columns:
    repeats = is_duplicate(rows, codes)
    total = partial(np.bincount, rows, minlength=len(characters))
    return {
        f"duplicate_{what}s": ratio(total(repeats), total()),
        f"duplicate_{what}_text": ratio(total(repeats * lengths), characters),
    }


def _duplicate_paragraphs(texts: pa.Array, characters: Array) -> Columns:
    """Two or more line breaks end a paragraph. Cutting at two and trimming the rest is faster."""
    lists = pc.split_pattern(pc.utf8_trim_whitespace(texts), "\n\n")
    paragraphs = pc.ascii_ltrim(lists.flatten(), "\n")
    lengths = to_numpy(pc.utf8_length(paragraphs))
    columns = to_numpy(pc.list_parent_indices(lists)), Interner().add(paragraphs), lengths
    rows, codes, lengths = (values[lengths > 0] for values in columns)
    return _duplicates("paragraph", rows, codes, lengths, characters)


def _duplicate_lines(lines: Columns, first_lines: Array, characters: Array) -> Columns:
    """Line breaks in a row are one, so only a text's first and last line can be empty."""
    counted = lines["characters"] > 0
    counted[first_lines[:-1]] = counted[first_lines[1:] - 1] = True
    rows, codes, lengths = (lines[name][counted] for name in ("row", "code", "characters"))
    return _duplicates("line", rows, codes, lengths, characters)


def _line_ends(lists: pa.ListArray) -> Columns:
    rows, lines = to_numpy(pc.list_parent_indices(lists)), lists.flatten()
    ends_in_break = to_numpy(pc.binary_length(lines))[to_numpy(lists.offsets)[1:] - 1] == 0
    counts, trimmed = np.bincount(rows) - ends_in_break, pc.utf8_trim_whitespace(lines)
    bullets = pc.or_(pc.starts_with(trimmed, "•"), pc.starts_with(trimmed, "-"))
    ellipses = pc.or_(pc.ends_with(trimmed, "..."), pc.ends_with(trimmed, "…"))
    return {
        "bullet_lines": ratio(np.bincount(rows, to_numpy(bullets)), counts),
        "ellipsis_lines": ratio(np.bincount(rows, to_numpy(ellipses)), counts),
    }


def _word_signals(words: Words, offsets: Array) -> Columns:
    def occurrences(string: str) -> Array:
        return to_numpy(pc.count_substring(words.spellings, string))

    is_word, has_letter = words.matching(r"[\pL\pN]"), words.matching(r"\pL")
    dots = occurrences("...") + occurrences("…")
    by_spelling = [is_word, is_word * words.lengths, has_letter, occurrences("#"), dots]
    sums = _sum_by_text(words.codes, offsets, np.column_stack(by_spelling).astype(np.int64))
    count, length, alphabetic, hashes, ellipses = sums.T
    stop_word = to_numpy(pc.index_in(words.spellings, pa.array(_STOP_WORDS)).fill_null(-1))
    bits = np.where(stop_word >= 0, 1 << stop_word.clip(0), 0).astype(np.uint8)
    found = np.bitwise_or.reduceat(np.append(bits[words.codes], np.uint8(0)), offsets[:-1])
    words_and_marks = np.diff(offsets)
    return {
        "words": count,
        "word_length": ratio(length, count),
        "hashes": ratio(hashes, words_and_marks),
        "ellipses": ratio(ellipses, words_and_marks),
        "alphabetic": ratio(alphabetic, words_and_marks),
        "stop_words": np.where(words_and_marks > 0, np.bitwise_count(found), 0),
    }


@kernel
def _sum_by_text(codes: Int32s, offsets: Int64s, by_code: Matrix) -> Array:
    sums = np.zeros((len(offsets) - 1, by_code.shape[1]), np.int64)
    for text in range(len(sums)):
        for code in codes[offsets[text] : offsets[text + 1]]:
            for column in range(by_code.shape[1]):
                sums[text, column] += by_code[code, column]
    return sums
