"""From the position of a word to where it stands in the text as that was written."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from corpusmill.errors import CorpusmillError
from corpusmill.text.normal_form import normalise
from corpusmill.text.settings import TextSettings
from corpusmill.text.words import CHUNK, words

Span = tuple[int, int]


def word_offsets(text: str, positions: Iterable[int], settings: TextSettings) -> dict[int, Span]:
    """The start and end of the words at these positions. The text is read only up to the last."""
    pending, offsets, words_before = sorted(positions, reverse=True), {}, 0
    for chunk in re.finditer(CHUNK, text):
        if not pending:
            break
        found = words(chunk[0], settings)
        while pending and pending[-1] < words_before + len(found):
            position = pending.pop()
            start, end = _span_of_last(chunk[0], found[: position - words_before + 1], settings)
            offsets[position] = chunk.start() + start, chunk.start() + end
        words_before += len(found)
    if pending:
        raise CorpusmillError(
            f"the tokenizer {settings.tokenizer} finds fewer words in a document than are stored. "
            "If it has changed, build the root again."
        )
    return offsets


def _span_of_last(chunk: str, first_words: list[str], settings: TextSettings) -> Span:
    if settings.tokenizer == "whitespace":
        return 0, len(chunk)
    normal, start, end = normalise(chunk, settings), 0, 0
    for word in first_words:
        start = normal.index(word, end)
        end = start + len(word)
    if normal == chunk:
        return start, end

    def normal_length(cut: int) -> int:
        return len(normalise(chunk[:cut], settings))

    # Normalising changes lengths: `ß` grows, `℅` holds two words, and an accent joins its letter.
    cuts = range(len(chunk) + 1)
    first = bisect_right(cuts, start, key=normal_length) - 1
    after_letters = bisect_left(cuts, end, key=normal_length)
    after_marks = bisect_right(cuts, end, key=normal_length) - 1
    return first, max(after_letters, after_marks)
