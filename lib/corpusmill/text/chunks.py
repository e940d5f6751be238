"""Cutting the chunks that the ASCII scan cannot judge into units, as `words` does."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from unicode_segmentation_rs import split_word_bounds, unicode_words

from corpusmill.arrays import Array, string_buffers, to_numpy
from corpusmill.kernels.interner import Interner
from corpusmill.kernels.strings import take
from corpusmill.text.normal_form import normalise
from corpusmill.text.scan import CONTINUATION, FULL_STOP, TERMINATOR
from corpusmill.text.scripts import dictionary_segments, split_at_runs
from corpusmill.text.settings import TextSettings
from corpusmill.text.words import word_spans

_WORD, _IGNORED, _CHUNK_END = 0, -100, -101
_PART_END = "\f"
"""It is always a segment of its own, and normalised chunks hold none."""

# Of the Sentence_Break classes STerm and SContinue, the members in wide use that NFKC leaves.
TERMINATORS = "!?։؝؞؟۔܀܁܂߹।॥၊။።፧፨᙮᠃᠉‽⸮。꓿꘎꘏꯫"
_MARKERS = (
    {".": FULL_STOP, "\n": _CHUNK_END}
    | dict.fromkeys(TERMINATORS, TERMINATOR)
    | dict.fromkeys(",;:՝،、", CONTINUATION)
)


@dataclass(frozen=True)
class ChunkUnits:
    data: Array
    """The bytes that the spans point into."""
    blank: Array
    """Whether each chunk is only whitespace, which leaves a line blank."""
    offsets: Array
    """Where the units of each chunk start."""
    starts: Array
    ends: Array


def chunk_units(chunks: list[str], base: int, settings: TextSettings) -> ChunkUnits:
    """Segment all chunks in one call. Spans are shifted by `base`, where their bytes will lie."""
    text = "\n".join([*chunks, ""])
    if not settings.splits_chunks:
        # Full-width marks end a sentence whatever follows, and normalising makes them ASCII.
        text = text.replace("？", "？ ").replace("！", "！ ")
    # Normalising can make spaces. Unlike a space, a vertical tab takes no combining mark after it.
    text = re.sub(r"[^\S\n]", "\v", normalise(text, settings))
    if settings.splits_chunks:
        segments, kinds = _split_words(text, settings)
    else:
        segments = _segments(split_at_runs(text) if settings.is_multilingual else [text])
        kinds = _kinds(segments)
    data, bounds = string_buffers(segments)

    # As in the scan, ASCII punctuation that runs on into a letter or digit ends no sentence.
    first = data[bounds[:-1]]
    alphanumeric = ((first | 32) - np.uint8(97) < 26) | (first - np.uint8(48) < 10)
    ending = ((kinds == FULL_STOP) | (kinds == TERMINATOR)) & (np.diff(bounds) == 1)
    kinds[:-1][ending[:-1] & alphanumeric[1:]] = _IGNORED

    kept = kinds > _IGNORED
    offsets = np.append(0, np.cumsum(kept)[kinds == _CHUNK_END])
    starts = np.where(kinds == _WORD, bounds[:-1] + base, kinds)
    blank = np.diff(np.cumsum(first != ord("\v"))[kinds == _CHUNK_END], prepend=0) == 1
    return ChunkUnits(data, blank, offsets, starts[kept], bounds[1:][kept] + base)


def _segments(parts: list[str]) -> pa.Array:
    """Cut every second part by the dictionaries and the others by UAX #29, each in one call."""
    spaced = pa.array(split_word_bounds(_PART_END.join(parts[::2])), pa.string())
    if len(parts) == 1:
        return spaced
    unspaced = pa.array(dictionary_segments(_PART_END.join(parts[1::2])), pa.string())
    spaced_ends, unspaced_ends = (to_numpy(pc.equal(s, _PART_END)) for s in (spaced, unspaced))
    part = np.concatenate([2 * np.cumsum(spaced_ends), 2 * np.cumsum(unspaced_ends) + 1])
    order = np.argsort(part, kind="stable")
    is_end = np.concatenate([spaced_ends, unspaced_ends])
    return take(pa.concat_arrays([spaced, unspaced]), order[~is_end[order]])


def _kinds(segments: pa.Array) -> Array:
    distinct = Interner()
    codes = distinct.add(segments)
    kinds = [
        _WORD if segment.isalpha() or unicode_words(segment) else _MARKERS.get(segment[0], _IGNORED)
        for segment in distinct.strings().to_pylist()
    ]
    return np.array(kinds, np.int64)[codes]


def _split_words(text: str, settings: TextSettings) -> tuple[pa.Array, Array]:
    """The words, and each character between them on its own."""
    segments: list[str] = []
    words, done = [], 0
    for chunk in re.finditer(r"\S+", text):
        for start, end in word_spans(chunk[0], settings):
            segments += text[done : chunk.start() + start]
            words.append(len(segments))
            segments.append(chunk[0][start:end])
            done = chunk.start() + end
    segments += text[done:]
    kinds = np.array([_MARKERS.get(segment, _IGNORED) for segment in segments], np.int64)
    kinds[words] = _WORD
    return pa.array(segments, pa.string()), kinds
