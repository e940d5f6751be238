"""Units of the pieces of text that the ASCII scan cannot judge, by UAX #29 or by `word_spans`."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from unicode_segmentation_rs import split_word_bounds, unicode_words

from corpusmill.arrays import Array, string_buffers
from corpusmill.kernels.strings import Interner
from corpusmill.text.scan import CONTINUATION, FULL_STOP, TERMINATOR
from corpusmill.text.settings import TextSettings
from corpusmill.text.words import normalise, word_spans

_WORD, _NOTHING, _PIECE_END = 0, -100, -101

# Of the Sentence_Break classes STerm and SContinue, the members in wide use that NFKC leaves.
TERMINATORS = "!?։؝؞؟۔܀܁܂߹।॥၊။።፧፨᙮᠃᠉‽⸮。꓿꘎꘏꯫"
_MARKERS = (
    {".": FULL_STOP, "\n": _PIECE_END}
    | dict.fromkeys(TERMINATORS, TERMINATOR)
    | dict.fromkeys(",;:՝،、", CONTINUATION)
)


@dataclass(frozen=True)
class PieceUnits:
    data: Array
    """The bytes that the spans point into."""
    blank: Array
    """Whether each piece is only whitespace, which leaves a line blank."""
    offsets: Array
    """Where the units of each piece start."""
    starts: Array
    ends: Array


def piece_units(pieces: list[str], base: int, settings: TextSettings) -> PieceUnits:
    """Segment all pieces in one call. Spans are shifted by `base`, where their bytes will lie."""
    # Normalising can make spaces. Unlike a space, a vertical tab takes no combining mark after it.
    in_python = settings.splits_pieces
    text = "\n".join([*pieces, ""])
    text = re.sub(
        r"[^\S\n]", "\v", normalise(text if in_python else _set_off(text), settings.keep_case)
    )
    segments, kinds = _split_words(text, settings) if in_python else _word_bounds(text)
    data, bounds = string_buffers(segments)

    # As in the scan, ASCII punctuation that runs on into a letter or digit ends no sentence.
    first = data[bounds[:-1]]
    alphanumeric = ((first | 32) - np.uint8(97) < 26) | (first - np.uint8(48) < 10)
    ending = ((kinds == FULL_STOP) | (kinds == TERMINATOR)) & (np.diff(bounds) == 1)
    kinds[:-1][ending[:-1] & alphanumeric[1:]] = _NOTHING

    kept = kinds > _NOTHING
    offsets = np.append(0, np.cumsum(kept)[kinds == _PIECE_END])
    starts = np.where(kinds == _WORD, bounds[:-1] + base, kinds)
    blank = np.diff(np.cumsum(first != ord("\v"))[kinds == _PIECE_END], prepend=0) == 1
    return PieceUnits(data, blank, offsets, starts[kept], bounds[1:][kept] + base)


def _word_bounds(text: str) -> tuple[pa.Array, Array]:
    segments, distinct = pa.array(split_word_bounds(text), pa.string()), Interner()
    codes = distinct.add(segments)
    kinds = [
        _WORD if unicode_words(segment) else _MARKERS.get(segment[0], _NOTHING)
        for segment in distinct.strings().to_pylist()
    ]
    return segments, np.array(kinds, np.int64)[codes]


def _split_words(text: str, settings: TextSettings) -> tuple[pa.Array, Array]:
    """The words, and each character between them on its own."""
    segments: list[str] = []
    words, done = [], 0
    for piece in re.finditer(r"\S+", text):
        for start, end in word_spans(piece[0], settings):
            segments += text[done : piece.start() + start]
            words.append(len(segments))
            segments.append(piece[0][start:end])
            done = piece.start() + end
    segments += text[done:]
    kinds = np.array([_MARKERS.get(segment, _NOTHING) for segment in segments], np.int64)
    kinds[words] = _WORD
    return pa.array(segments, pa.string()), kinds


def _set_off(text: str) -> str:
    """Full-width marks end a sentence whatever follows, and normalising makes them ASCII."""
    return text.replace("？", "？ ").replace("！", "！ ")
