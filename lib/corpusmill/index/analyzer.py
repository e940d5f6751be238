"""From words to index terms, the same for documents and queries."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import Stemmer

from corpusmill.errors import InputError
from corpusmill.index.settings import IndexSettings
from corpusmill.index.synonyms import Synonyms, Term, read_synonyms
from corpusmill.io.text_files import read_text_file
from corpusmill.pipeline.settings import Settings
from corpusmill.store.records import Json
from corpusmill.store.settings import StorageSettings
from corpusmill.store.snapshot import Snapshot
from corpusmill.text.settings import TextSettings
from corpusmill.text.words import words

_ENGLISH_STOP_WORDS = (
    "a an and are as at be but by for if in into is it no not of on or such that the their then "
    "there these they this to was will with"
)
_INVISIBLE = re.compile("[\u00ad\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_POSSESSIVE = re.compile(r"'[sS]\n(?<!\n'[sS]\n)")
_ACRONYM = re.compile(r"\n(?:[^\W\d_]\.)+[^\W\d_](?=\n)")
_ACCENTS = re.compile("(?<!\n)[\u0300-\u036f]+")
_UNCOMPOSED = str.maketrans(
    dict(zip("øØłŁđĐðÐħĦı", "oOlLdDdDhHi", strict=True))
    | {"æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "þ": "th", "Þ": "TH"}
)
# Snowball's lists mark comments with a bar, and most others with a hash.
_NO_ENTRY = re.compile(r"[#|].*|^sep=.$|^```.*")
_LIST_HEADER = re.compile(r"(stop[ _-]?)?(words?|terms?)", re.IGNORECASE)


def word_lists(text: TextSettings, index: IndexSettings, endpoint: str | None = None) -> Json:
    """Read the stop words and synonyms that the settings name. The index's manifest keeps them."""
    lists: Json = {"stop_words": _stop_words(text, index, endpoint), "synonyms": []}
    if index.synonyms:
        lists["synonyms"] = read_synonyms(index.synonyms, endpoint)
    if index.lemmas:
        from importlib.metadata import version

        _lemmatizer(index.lemmas)
        lists["simplemma_version"] = version("simplemma")
    return lists


def configured_word_lists(settings: Settings) -> Json:
    endpoint = settings[StorageSettings].endpoint
    return word_lists(settings[TextSettings], settings[IndexSettings], endpoint)


def _stop_words(text: TextSettings, index: IndexSettings, endpoint: str | None) -> list[str]:
    if index.stopwords in ("none", "english"):
        return _ENGLISH_STOP_WORDS.split() if index.stopwords == "english" else []
    content = read_text_file(index.stopwords, "a stop-word file for index.stopwords", endpoint)
    lines = enumerate((_NO_ENTRY.sub("", line) for line in content.splitlines()), 1)
    rows = [(n, found) for n, line in lines if (found := re.findall(r'[^,;\t"\s][^,;\t"]*', line))]
    if len(rows) > 1 and _LIST_HEADER.fullmatch(rows[0][1][0].strip()):
        has_columns = len(rows[0][1]) > 1
        rows = [(number, entries[:1] if has_columns else entries) for number, entries in rows[1:]]
    endings = Counter(entries[-1].strip() for _, entries in rows if len(entries) > 1)
    entry, count = endings.most_common(1)[0] if endings else ("", 0)
    if count >= max(3, len(rows) / 4):
        raise InputError(
            f"{index.stopwords}: {entry[:60]!r} ends {count:,} lines, like a column of "
            "remarks. Keep only the stop words."
        )
    phrases = [(n, entry) for n, entries in rows for entry in entries if " " in entry.strip()]
    if phrases and len(phrases) < len(rows) / 2:
        raise InputError(
            f"{index.stopwords} line {phrases[0][0]}: {phrases[0][1][:60]!r} is several words. "
            "List one stop word a line, and start a title or comment with #."
        )
    listed = words(" ".join(entry for _, entries in rows for entry in entries), text)
    if not listed:
        raise InputError(
            f"{index.stopwords} holds no stop words. For none, set index.stopwords=none."
        )
    return sorted({word.casefold() for word in _normalise_spelling(listed)})


def _normalise_spelling(tokens: list[str]) -> list[str]:
    """Drop invisible characters, possessives and the dots of acronyms, and unify apostrophes."""
    joined = _INVISIBLE.sub("", "\n".join(["", *tokens, ""]).replace("’", "'"))
    joined = _ACRONYM.sub(lambda match: match[0].replace(".", ""), _POSSESSIVE.sub("\n", joined))
    return joined.split("\n")[1:-1]


def _without_accents(tokens: list[str]) -> list[str]:
    joined = unicodedata.normalize("NFD", "\n".join(["", *tokens, ""]))
    folded = unicodedata.normalize("NFC", _ACCENTS.sub("", joined).translate(_UNCOMPOSED))
    return folded.split("\n")[1:-1]


def _stems(tokens: list[str], stemmer: str, cased: bool) -> list[str]:
    """Stemmers know no capital as a vowel, which would part `Apples` from `Apple`."""
    stem_all = Stemmer.Stemmer(stemmer, 0).stemWords
    if not cased:
        return stem_all(tokens)
    stems = stem_all([token[:1].lower() + token[1:] for token in tokens])
    return [
        stem[:1].upper() + stem[1:] if token[:1].isupper() else stem
        for token, stem in zip(tokens, stems, strict=True)
    ]


def _lemmatizer(language: str) -> Callable[[str], str]:
    try:
        from simplemma import lemmatize

        lemmatize("a", language)
    except ImportError:
        raise InputError("index.lemmas needs the lemmas extra: pip install '.[lemmas]'") from None
    except ValueError:
        raise InputError(f"index.lemmas: simplemma has no language {language!r}") from None
    return partial(lemmatize, lang=language)


class Steps(NamedTuple):
    """What each token filter made of each token."""

    normalised: list[str]
    stop: list[bool]
    stems: list[str]
    """Stems or lemmas."""


@dataclass(frozen=True)
class Analyzer:
    text: TextSettings
    index: IndexSettings
    stop_words: frozenset[str]
    synonym_groups: tuple[list[str], ...] = ()

    @classmethod
    def with_lists(cls, text: TextSettings, index: IndexSettings, lists: Json) -> "Analyzer":
        return cls(text, index, frozenset(lists["stop_words"]), tuple(lists["synonyms"]))

    @classmethod
    def of(cls, snapshot: Snapshot, seen_by: str = "idf") -> "Analyzer":
        """The analyzer that the snapshot's index was built with, whatever today's settings are."""
        return cls.with_lists(
            TextSettings(**snapshot.section("text", "tokenize", seen_by)),
            IndexSettings(**snapshot.section("index", "index", seen_by)),
            snapshot.manifest("index", seen_by).cache_key,
        )

    @cached_property
    def synonyms(self) -> Synonyms:
        return Synonyms.of(list(self.synonym_groups), replace(self, synonym_groups=()).analyze)

    def steps(self, tokens: list[str]) -> Steps:
        """Stop words are marked before accents are folded, so that `thé` does not become one."""
        normalised = _normalise_spelling(tokens)
        cased = self.text.keep_case and self.text.tokenizer != "whitespace"
        uncased = map(str.casefold, normalised) if cased else normalised
        stop = list(map(self.stop_words.__contains__, uncased))
        folded = _without_accents(normalised) if self.index.fold_accents else normalised
        if self.index.lemmas:
            lemma = _lemmatizer(self.index.lemmas)
            stems = [lemma(word) if word else word for word in normalised]
            stems = stems if cased else list(map(str.casefold, stems))  # lemmas have their own case
            stems = _without_accents(stems) if self.index.fold_accents else stems
        elif self.index.stemmer == "none":
            stems = folded
        else:
            stems = _stems(folded, self.index.stemmer, cased)
        # Porter leaves nothing of the word "s".
        rows = zip(folded, stems, stop, strict=True)
        return Steps(folded, stop, [w if keep or not stem else stem for w, stem, keep in rows])

    def terms(self, tokens: list[str]) -> tuple[list[str], list[bool]]:
        """Each token's term, and whether it is a stop word. Only both together name a term."""
        steps = self.steps(tokens)
        if not self.synonym_groups:
            return steps.stems, steps.stop
        single = self.synonyms.single
        terms = [single.get(term, term) for term in zip(steps.stems, steps.stop, strict=True)]
        return [spelling for spelling, _ in terms], [stop for _, stop in terms]

    def analyze(self, text: str) -> list[Term]:
        return list(zip(*self.terms(words(text, self.text)), strict=True))
