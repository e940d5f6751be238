"""The passage of a text that shows most of a query's terms."""

import re
import unicodedata
from bisect import bisect_left

from corpusmill.index.analyzer import Analyzer
from corpusmill.index.search_keys import KEY_MARK, word_of
from corpusmill.index.terms import Term
from corpusmill.search.clauses import Pattern
from corpusmill.store.records import Json
from corpusmill.text.normal_form import normalise
from corpusmill.text.scripts import HAN, is_unspaced, split_at_runs
from corpusmill.text.words import words

_SEARCHED_CHARS, _SHOWN_CHARS, _LEAD_CHARS = 20_000, 200, 40
_CORE = re.compile(r"\w(.*[^\s!-/:-@\[-`{-~»’”…。，])?")

_Match = tuple[int, int, str]
"""Its start and its end in the text, and the term that it matches."""


def snippet(analyzer: Analyzer, patterns: set[Pattern], text: str) -> Json:
    """Return the best passage on one line, without control characters, and where it matches."""
    text = " ".join(text[:_SEARCHED_CHARS].split())
    matches = _matches(analyzer, patterns, text)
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
    """Tell whether a character is a control character, or changes the direction of what follows."""
    direction = "\u202a" <= character <= "\u202e" or "\u2066" <= character <= "\u2069"
    return direction or unicodedata.category(character) == "Cc"


def _matches(analyzer: Analyzer, patterns: set[Pattern], text: str) -> list[_Match]:
    terms = {term for pattern in patterns for place in pattern for term in place}
    if not analyzer.text.is_multilingual or text.isascii():
        return _chunks_holding(analyzer, terms, text)
    parts = split_at_runs(text)
    parts[1::2] = [" " * len(run) for run in parts[1::2]]
    in_chunks = _chunks_holding(analyzer, terms, "".join(parts))
    wanted = {word for pattern in patterns for word in _spelled_words(pattern)}
    if analyzer.synonym_groups:  # a synonym has the term, and other characters
        found = list(filter(is_unspaced, set(words(text, analyzer.text))))
        listed = zip(found, analyzer.term_list(found), strict=True)
        wanted.update(
            word for word, term in listed if term in terms and not word.startswith(term[0])
        )
    return sorted(in_chunks + _in_runs(analyzer, wanted, text))


def _chunks_holding(analyzer: Analyzer, terms: set[Term], text: str) -> list[_Match]:
    """Find each chunk between spaces that holds a term, without the punctuation around it."""
    han = HAN if text and max(text) >= HAN[0] else ""  # those ranges take long to compile
    chunks = re.compile(f"[^ {han}]{{1,{_SHOWN_CHARS - _LEAD_CHARS}}}|[^ ]")
    tokens = [(c, token) for c in set(chunks.findall(text)) for token in words(c, analyzer.text)]
    analyzed = analyzer.term_list([token for _, token in tokens])
    holding = {c: term[0] for (c, _), term in zip(tokens, analyzed, strict=True) if term in terms}
    return [
        (*(_CORE.search(text, *chunk.span()) or chunk).span(), holding[chunk[0]])
        for chunk in chunks.finditer(text)
        if chunk[0] in holding
    ]


def _in_runs(analyzer: Analyzer, wanted: set[str], text: str) -> list[_Match]:
    """Find the words of scripts without spaces, spaces aside. Overlaps become one match."""
    if not wanted:
        return []
    # Normalising may change the length of a text, so each character keeps its first place.
    graphemes = list(re.finditer("[^ \u200b][\u3099\u309a\uff9e\uff9f]?", text))
    normal = {each: normalise(each, analyzer.text) for each in {found[0] for found in graphemes}}
    spans = [found.span() for found in graphemes for _ in normal[found[0]]]
    searched = "".join(normal[found[0]] for found in graphemes)
    found = sorted(
        (spans[match.start()][0], spans[match.end() - 1][1], word)
        for word in wanted
        for match in re.finditer(re.escape(word), searched)
    )
    joined: list[_Match] = []
    for start, end, word in found:
        if joined and start < joined[-1][1]:
            start, before, _ = joined.pop()
            end = max(end, before)
        joined.append((start, end, word))
    return joined


def _spelled_words(pattern: Pattern) -> list[str]:
    """Return the runs of characters that a pattern's keys spell."""
    keys = (place[0][0] if place else "" for place in pattern)
    return "".join(word_of(key) if key.startswith(KEY_MARK) else " " for key in keys).split()
