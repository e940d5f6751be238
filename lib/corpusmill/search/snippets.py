"""The passage of a text that shows most of a query's terms."""

import re
import unicodedata
from bisect import bisect_left

from corpusmill.index.analyzer import Analyzer
from corpusmill.index.synonyms import Term
from corpusmill.search.query import HAN
from corpusmill.store.records import Json
from corpusmill.text.words import words

_SEARCHED_CHARS, _SHOWN_CHARS, _LEAD_CHARS = 20_000, 200, 40
_CORE = re.compile(r"\w(.*[^\s!-/:-@\[-`{-~»’”…。，])?")


def snippet(analyzer: Analyzer, terms: set[Term], text: str) -> Json:
    """The passage on one line without control characters, and the start and end of each match."""
    text = " ".join(text[:_SEARCHED_CHARS].split())
    matches = _matches(analyzer, terms, text)
    starts = [match[0] for match in matches]

    def distinct_terms(first: int) -> int:
        inside = matches[
            first : bisect_left(starts, starts[first] + _SHOWN_CHARS - 2 * _LEAD_CHARS)
        ]
        return len({term for _, _, term in inside})

    anchor = starts[max(range(len(matches)), key=distinct_terms)] if matches else 0
    start = max(anchor - _LEAD_CHARS, 0)
    if start and (space := text.find(" ", start - 1, anchor)) >= 0:
        start = space + 1
    end = min(start + _SHOWN_CHARS, len(text))
    if end < len(text) and (space := text.rfind(" ", end - _LEAD_CHARS, end + 1)) > anchor:
        end = space
    shown = "".join("\ufffd" if _is_control(c) else c for c in text[start:end])
    opening = "…" if start else ""
    closing = "…" if end < len(text) else ""
    shift = len(opening) - start
    highlights = [[a + shift, min(b, end) + shift] for a, b, _ in matches if start <= a < end]
    return {"snippet": opening + shown + closing, "highlights": highlights}


def _is_control(character: str) -> bool:
    """Whether it is a control character, or changes the direction of what follows."""
    direction = "\u202a" <= character <= "\u202e" or "\u2066" <= character <= "\u2069"
    return direction or unicodedata.category(character) == "Cc"


def _matches(analyzer: Analyzer, terms: set[Term], text: str) -> list[tuple[int, int, Term]]:
    """Each chunk between spaces that holds a term, without the punctuation around it."""
    han = HAN if text and max(text) >= HAN[0] else ""  # those ranges take long to compile
    chunks = re.compile(f"[^ {han}]{{1,{_SHOWN_CHARS - _LEAD_CHARS}}}|[^ ]")
    tokens = [(c, token) for c in set(chunks.findall(text)) for token in words(c, analyzer.text)]
    analyzed = zip(*analyzer.terms([token for _, token in tokens]), strict=True)
    holding = {c: term for (c, _), term in zip(tokens, analyzed, strict=True) if term in terms}
    return [
        (*(_CORE.search(text, *chunk.span()) or chunk).span(), holding[chunk[0]])
        for chunk in chunks.finditer(text)
        if chunk[0] in holding
    ]
