"""From words to index terms, the same for documents and queries."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from corpusmill.index import spelling
from corpusmill.index.language_rules import Rules, foreign_words, rules_for_word, rules_of
from corpusmill.index.settings import AUTO, IndexSettings
from corpusmill.index.stemmers import Stem, keeping_capitals, lemmatizer, snowball
from corpusmill.index.synonyms import Synonyms
from corpusmill.index.terms import Term
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.text.languages import UNKNOWN
from corpusmill.text.settings import TextSettings
from corpusmill.text.words import words


class Steps(NamedTuple):
    """What each token filter made of each token."""

    normalised: list[str]
    stop: list[bool]
    stems: list[str]
    """Stems or lemmas."""


@dataclass(frozen=True, eq=False)
class Analyzer:
    text: TextSettings
    index: IndexSettings
    stop_words: frozenset[str]
    """Those that the settings name. With `auto`, the rules of the language have them."""
    synonym_groups: tuple[list[str], ...] = ()
    language: str = UNKNOWN

    @classmethod
    def with_lists(cls, text: TextSettings, index: IndexSettings, lists: Json) -> "Analyzer":
        return cls(text, index, frozenset(lists["stop_words"]), tuple(lists["synonyms"]))

    @classmethod
    def of(cls, snapshot: Snapshot, seen_by: str = "idf") -> "Analyzer":
        """Open the analyzer that built the snapshot's index, whatever today's settings are."""
        return cls.with_lists(
            TextSettings(**snapshot.section("text", "tokenize", seen_by)),
            IndexSettings(**snapshot.section("index", "index", seen_by)),
            snapshot.manifest("index", seen_by).cache_key,
        )

    def in_language(self, language: str) -> "Analyzer":
        """Return the analyzer for documents in a language.

        Languages with the same rules share one.
        """
        if not self.index.by_language:
            return self
        rules = rules_of(language)
        if rules not in self._by_rules:
            self._by_rules[rules] = replace(self, language=language)
        return self._by_rules[rules]

    def by_language(self, languages: Iterable[str]) -> dict["Analyzer", list[str]]:
        groups: dict[Analyzer, list[str]] = {}
        for language in languages:
            groups.setdefault(self.in_language(language), []).append(language)
        return groups

    @cached_property
    def _by_rules(self) -> dict[Rules, "Analyzer"]:
        return {}

    @cached_property
    def rules(self) -> Rules:
        return rules_of(self.language)

    @cached_property
    def synonyms(self) -> Synonyms:
        return Synonyms.of(list(self.synonym_groups), replace(self, synonym_groups=()).analyze)

    def steps(self, tokens: list[str]) -> Steps:
        normalised = spelling.normalise_spelling(tokens)
        steps = self._steps(self.rules, normalised)
        foreign = foreign_words(self.rules, normalised) if self.index.by_language else {}
        for rules, places in foreign.items():
            theirs = self._steps(rules, [normalised[at] for at in places])
            for at, spelt, stop, stem in zip(places, *theirs, strict=True):
                steps.normalised[at], steps.stop[at], steps.stems[at] = spelt, stop, stem
        return steps

    def _steps(self, rules: Rules, normalised: list[str]) -> Steps:
        """Stop words are marked before accents are folded, so that `thé` does not become one."""
        index = self.index
        spelt = list(normalised)
        if rules.respell and index.stemmer == AUTO:
            spelt = spelling.apply(rules.respell, normalised)
        cased = self.text.keep_case and self.text.tokenizer != "whitespace"
        stop_words = self._stop_words(rules)
        stop = list(map(stop_words.__contains__, map(str.casefold, spelt) if cased else spelt))
        folded = spelling.without_accents(spelt) if index.fold_accents else spelt
        if index.lemmas:
            lemma = lemmatizer(index.lemmas)
            stems = [lemma(word) if word else word for word in spelt]
            stems = stems if cased else list(map(str.casefold, stems))  # lemmas have their own case
            stems = spelling.without_accents(stems) if index.fold_accents else stems
        else:
            stem = rules.stem if index.stemmer == AUTO else snowball(index.stemmer)
            stems = keeping_capitals(stem, folded) if cased else stem(folded)
        # Porter leaves nothing of the word "s".
        rows = zip(folded, stems, stop, strict=True)
        return Steps(folded, stop, [w if keep or not stem else stem for w, stem, keep in rows])

    def _stop_words(self, rules: Rules) -> frozenset[str]:
        listed = rules.stop_words if self.index.stopwords == AUTO else self.stop_words
        return _respelt(listed, rules.respell) if rules.respell else listed

    def terms(self, tokens: list[str]) -> tuple[list[str], list[bool]]:
        """Return each token's term, and whether it is a stop word.

        Only both together name a term.
        """
        return self.terms_after(self.steps(tokens))

    def terms_after(self, steps: Steps) -> tuple[list[str], list[bool]]:
        if not self.synonym_groups:
            return steps.stems, steps.stop
        single = self.synonyms.single
        terms = [single.get(term, term) for term in zip(steps.stems, steps.stop, strict=True)]
        return [spelling for spelling, _ in terms], [stop for _, stop in terms]

    def term_of(self, token: str) -> Term:
        return self.term_list([token])[0]

    @cached_property
    def plain_steps(self) -> tuple[frozenset[str], Stem] | None:
        """The stop words and the stemmer of a plain word, or None if it has other steps too."""
        index = self.index
        if index.lemmas or self.synonym_groups:
            return None
        if index.stemmer == index.stopwords == AUTO:
            rules = rules_for_word(self.rules, "a")
            return self._stop_words(rules), rules.stem
        if index.by_language:
            return None
        return self._stop_words(self.rules), snowball(index.stemmer)

    def term_list(self, tokens: list[str]) -> list[Term]:
        """Return each token's term. If all are plain, only the stemmer has any work."""
        if not (self.plain_steps and is_plain("".join(tokens))):
            return list(zip(*self.terms(tokens), strict=True))
        stop_words, stem = self.plain_steps
        return [
            (token, True) if token in stop_words else (stemmed or token, False)
            for token, stemmed in zip(tokens, stem(tokens), strict=True)
        ]

    def analyze(self, text: str) -> list[Term]:
        return self.term_list(words(text, self.text))


def is_plain(word: str) -> bool:
    """Tell whether a word has only small ASCII letters and digits, which no filter respells."""
    return word.isascii() and word.encode().isalnum() and word == word.lower()


@lru_cache(maxsize=64)
def _respelt(stop_words: frozenset[str], respell: spelling.Filter) -> frozenset[str]:
    return stop_words.union(spelling.apply(respell, list(stop_words)))
