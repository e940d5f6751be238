"""From words to index terms, the same for documents and queries."""

import re
from dataclasses import dataclass

import Stemmer

from corpusmill.index.settings import IndexSettings
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.typed import read_typed
from corpusmill.text.settings import TextSettings
from corpusmill.text.words import words

_ENGLISH_STOP_WORDS = (
    "a an and are as at be but by for if in into is it no not of on or such that the their then "
    "there these they this to was will with"
)
_INVISIBLE = re.compile("[\u00ad\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_POSSESSIVE = re.compile(r"'s\n(?<!\n's\n)")
_ACRONYM = re.compile(r"\n(?:[^\W\d_]\.)+[^\W\d_](?=\n)")


def stop_words(index: IndexSettings, text: TextSettings) -> list[str]:
    if index.stopwords == "none":
        return []
    if index.stopwords == "english":
        return _ENGLISH_STOP_WORDS.split()
    listed = read_typed(index.stopwords, "a stop-word file for index.stopwords")
    # Snowball's lists mark comments with a bar, and most others with a hash.
    return sorted(set(_equivalents(words(re.sub(r"[#|][^\r\n]*", "", listed), text))))


def _equivalents(tokens: list[str]) -> list[str]:
    """One spelling for words that differ in nothing that a searcher means."""
    joined = _INVISIBLE.sub("", "\n".join(["", *tokens, ""]).replace("’", "'"))
    joined = _ACRONYM.sub(lambda match: match[0].replace(".", ""), _POSSESSIVE.sub("\n", joined))
    return joined.split("\n")[1:-1]


@dataclass(frozen=True)
class Analyzer:
    text: TextSettings
    index: IndexSettings
    stop_words: frozenset[str]

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Analyzer":
        """The analyzer that the snapshot's index was built with, whatever today's settings are."""
        return cls(
            TextSettings(**snapshot.section("text", "tokenize", "idf")),
            IndexSettings(**snapshot.section("index", "index", "idf")),
            frozenset(snapshot.manifest("index", "idf").recipe["stop_words"]),
        )

    def terms(self, tokens: list[str]) -> tuple[list[str], list[bool]]:
        """Each token's term, and whether it is a stop word. Only both together name a term."""
        plain = _equivalents(tokens)
        stop = list(map(self.stop_words.__contains__, plain))
        if self.index.stemmer == "none":
            return plain, stop
        stems = Stemmer.Stemmer(self.index.stemmer, 0).stemWords(plain)
        # Porter leaves nothing of the word "s".
        terms = [w if keep or not s else s for w, s, keep in zip(plain, stems, stop, strict=True)]
        return terms, stop

    def analyze(self, text: str) -> list[tuple[str, bool]]:
        return list(zip(*self.terms(words(text, self.text)), strict=True))
