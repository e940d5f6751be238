"""The rules that go by lines: which lines C4 masks, and FineWeb's measures of those that are left.

They work from the table `lines`, so a changed threshold needs no text.
"""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.curation.lines import Columns
from corpusmill.curation.repetition import is_duplicate
from corpusmill.curation.rules import Scopes
from corpusmill.curation.settings import FilterSettings


def ratio(part: Array, whole: Array) -> Array:
    return part / np.maximum(whole, 1)


def c4_lines(lines: Columns, scopes: Scopes, settings: FilterSettings) -> tuple[Columns, Columns]:
    """The lines that each rule masks and no earlier one does, and C4's signals of each document."""
    rows, masks = lines["row"], Columns()
    left = ~lines["is_blank"]

    def mask(rule: str, failing: Array) -> None:
        masks[rule] = left & failing & scopes.of(rule)[rows]
        left[masks[rule]] = False

    def sum_of_left(name: str) -> Array:
        return np.bincount(rows, lines[name] * left, scopes.documents)

    if settings.c4_longest_word != "off":
        mask("c4_longest_word", lines["longest_chunk"] > settings.c4_longest_word)
    if settings.needs_closing_punctuation:
        mask("c4_closing_punctuation", ~lines["closing_punctuation"])
    if settings.c4_line_words != "off":
        mask("c4_line_words", lines["chunks"] < settings.c4_line_words)
    signals = {"lorem_ipsum_lines": sum_of_left("lorem_ipsum")}
    if settings.c4_javascript:
        mask("c4_javascript", lines["javascript"])
    signals["curly_bracket_lines"] = sum_of_left("curly_bracket")
    if settings.c4_policy:
        mask("c4_policy", lines["policy"])
    return masks, signals | {"sentences": sum_of_left("c4_sentences")}


def left_by_c4(lines: Columns, masks: Columns) -> Columns:
    """The lines as C4 hands them on: without blank and masked ones, and without citation marks."""
    left = ~np.any([lines["is_blank"], *masks.values()], axis=0)
    names = ("characters", "words_and_marks", "is_closed", "code")
    return {"row": lines["row"][left]} | {name: lines[f"c4_{name}"][left] for name in names}


def fineweb_signals(lines: Columns, documents: int, short_line: int) -> Columns:
    rows, characters = lines["row"], lines["characters"]
    filled = lines["words_and_marks"] > 0

    def total(values: Array) -> Array:
        return np.bincount(rows, values, documents)

    duplicates = filled & is_duplicate(rows, lines["code"])
    breaks = np.maximum(np.bincount(rows, minlength=documents) - 1, 0)
    return {
        "closed_lines": ratio(total(lines["is_closed"]), total(filled)),
        "short_lines": ratio(total(filled & (characters <= short_line)), total(filled)),
        "repeated_text": ratio(total(duplicates * characters), total(characters)),
        "newlines": ratio(breaks, total(lines["words_and_marks"])),
    }
