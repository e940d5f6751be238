"""Units of the pieces of text that the ASCII scan cannot judge, from the UAX #29 library."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from unicode_segmentation_rs import split_word_bounds, unicode_words

from corpusmill.blocks.strings import Interner
from corpusmill.store.arrays import Array, string_buffers
from corpusmill.text.scan import CONTINUATION, FULL_STOP, TERMINATOR
from corpusmill.text.words import normalise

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


def piece_units(pieces: list[str], base: int) -> PieceUnits:
    """Segment all pieces in one call. Spans are shifted by `base`, where their bytes will lie."""
    # Normalising can make spaces. Unlike a space, a vertical tab takes no combining mark after it.
    text = re.sub(r"[^\S\n]", "\v", normalise(_set_off("\n".join([*pieces, ""]))))
    segments = pa.array(split_word_bounds(text), pa.string())
    distinct = Interner()
    codes = distinct.add(segments)
    kinds = np.array(list(map(_kind, distinct.strings().to_pylist())), np.int64)[codes]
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


def _kind(segment: str) -> int:
    return _WORD if unicode_words(segment) else _MARKERS.get(segment[0], _NOTHING)


def _set_off(text: str) -> str:
    """Full-width marks end a sentence whatever follows, and normalising makes them ASCII."""
    return text.replace("？", "？ ").replace("！", "！ ")
