"""The passage of a text that shows most of a query's terms."""

import re
import unicodedata
from bisect import bisect_left

from corpusmill.index.analyzer import Analyzer
from corpusmill.index.synonyms import Term
from corpusmill.search.query import HAN
from corpusmill.store.records import Json
from corpusmill.text.words import words

_SEARCHED, _SHOWN, _LEAD = 20_000, 200, 40
"""In characters."""
_CORE = re.compile(r"\w(.*[^\s!-/:-@\[-`{-~»’”…。，])?")


def snippet(analyzer: Analyzer, terms: set[Term], text: str) -> Json:
    """The passage on one line without control characters, and the start and end of each match."""
    text = " ".join(text[:_SEARCHED].split())
    marks = _marks(analyzer, terms, text)
    starts = [mark[0] for mark in marks]

    def richness(first: int) -> int:
        inside = marks[first : bisect_left(starts, starts[first] + _SHOWN - 2 * _LEAD)]
        return len({term for _, _, term in inside})

    anchor = starts[max(range(len(marks)), key=richness)] if marks else 0
    start = max(anchor - _LEAD, 0)
    if start and (space := text.find(" ", start - 1, anchor)) >= 0:
        start = space + 1
    end = min(start + _SHOWN, len(text))
    if end < len(text) and (space := text.rfind(" ", end - _LEAD, end + 1)) > anchor:
        end = space
    shown = "".join("\ufffd" if _steers(c) else c for c in text[start:end])
    shown, shift = "…" * (start > 0) + shown + "…" * (end < len(text)), (start > 0) - start
    highlights = [[a + shift, min(b, end) + shift] for a, b, _ in marks if start <= a < end]
    return {"snippet": shown, "highlights": highlights}


def _steers(character: str) -> bool:
    """Control characters, and those that change the direction of what follows."""
    direction = "\u202a" <= character <= "\u202e" or "\u2066" <= character <= "\u2069"
    return direction or unicodedata.category(character) == "Cc"


def _marks(analyzer: Analyzer, terms: set[Term], text: str) -> list[tuple[int, int, Term]]:
    """Each piece between spaces that holds a term, without the punctuation around it."""
    han = HAN if text and max(text) >= HAN[0] else ""  # those ranges take long to compile
    pieces = re.compile(f"[^ {han}]{{1,{_SHOWN - _LEAD}}}|[^ ]")
    tokens = [(p, token) for p in set(pieces.findall(text)) for token in words(p, analyzer.text)]
    analyzed = zip(*analyzer.terms([token for _, token in tokens]), strict=True)
    holding = {p: term for (p, _), term in zip(tokens, analyzed, strict=True) if term in terms}
    return [
        (*(_CORE.search(text, *piece.span()) or piece).span(), holding[piece[0]])
        for piece in pieces.finditer(text)
        if piece[0] in holding
    ]
