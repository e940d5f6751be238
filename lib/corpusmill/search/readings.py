"""What the words of a query mean in each language: from runs of words to their clauses."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import compress, count
from operator import itemgetter

from corpusmill.index.analyzer import Analyzer, is_plain
from corpusmill.index.language_rules import Rules, rules_for_word
from corpusmill.index.reader import IndexReader
from corpusmill.index.search_keys import character_keys, is_spelled_out
from corpusmill.index.terms import Phrase, Term
from corpusmill.search.clauses import Clause, Languages, Pattern, Place, Reading
from corpusmill.search.word_forms import Forms, Spelling, forms_of, with_other_accents

Words = tuple[str, ...]

_WORDS_AT_ONCE = 2000
"""So many repay a call of each stemmer, and their terms in all languages take little memory."""
_LANGUAGE_SETS_KEPT = 1 << 15


class ClauseReader:
    """Reads words with several analyzers. Languages that read them alike share a reading."""

    def __init__(self, index: IndexReader, analyzers: dict[Analyzer, list[str]]) -> None:
        """Each analyzer comes with the searched languages whose documents it analyzed."""
        self._index, self._languages = index, list(analyzers.values())
        self._bits = {analyzer: 1 << number for number, analyzer in enumerate(analyzers)}
        """A set of analyzers is the sum of their bits."""
        self._bits_in_ascii = _alike_in_ascii(self._bits)
        self._languages_of = lru_cache(_LANGUAGE_SETS_KEPT)(self._languages_with)

    def clauses_of(self, spans: list[Words]) -> list[Clause]:
        """Return the clause of each run of words. Single words in ASCII are read together."""
        known: dict[Words, Clause] = {}
        if self._bits and not self._index.analyzer.synonym_groups:
            single = [span[0] for span in spans if len(span) == 1 and span[0].isascii()]
            for words in _batches(single):
                known.update(zip(zip(words), self._read_ascii(words), strict=True))
        return [known.get(span) or self._read_span(span) for span in spans]

    def _read_span(self, words: Words) -> Clause:
        found = [_read(self._index, analyzer, words) for analyzer in self._bits]
        return self._clause(found, self._bits.values())

    def _read_ascii(self, words: list[str]) -> list[Clause]:
        """Read as `_read_span` does. Most words mean just their term, on which languages agree."""
        bits = self._bits_in_ascii.values()
        return [
            self._clause(found, bits) for found in zip(*self._terms_or_readings(words), strict=True)
        ]

    def _terms_or_readings(self, words: list[str]) -> list[list[Term | Reading]]:
        """For each analyzer and word, return its term, or its reading if it has accented forms."""
        index, analyzers = self._index, list(self._bits_in_ascii)
        terms = [analyzer.term_list(words) for analyzer in analyzers]
        found: list[list[Term | Reading]] = [list(own) for own in terms]
        if index.analyzer.index.fold_accents is not None:
            return found
        stems = [list(map(itemgetter(0), own)) for own in terms]
        distinct = set[str]().union(*stems)
        index.accented_words.learn(distinct)
        with_accents = set(filter(index.accented_words.__getitem__, distinct))
        are_plain = is_plain("".join(words))
        for analyzer, own_terms, own_stems, own in zip(analyzers, terms, stems, found, strict=True):
            places = list(compress(count(), map(with_accents.__contains__, own_stems)))
            if not places:
                continue
            chosen = [words[at] for at in places]
            normalised = chosen if are_plain else analyzer.steps(chosen).normalised
            typed = list(map(Spelling, normalised, [own_terms[at] for at in places]))
            every = with_other_accents(index, analyzer, list(zip(typed, typed, strict=True)))
            for at, forms in zip(places, every, strict=True):
                if forms.exact:
                    patterns = ((_with_postings(analyzer, forms.terms),),)
                    stop = any(map(itemgetter(1), forms.terms))
                    own[at] = Reading(patterns, own_stems[at], stop, forms.exact, forms.rivals)
        return found

    def _clause(self, found: Iterable[Term | Reading], bits: Iterable[int]) -> Clause:
        """Join what the analyzers with these bits have found."""
        shared: dict[Term | Reading, int] = {}
        for each, own in zip(found, bits, strict=True):
            shared[each] = shared.get(each, 0) | own
        readings = [self._reading(each, own) for each, own in shared.items()]
        if self._is_mostly_a_stop_word(readings):
            stopped = [reading._replace(stop=True, languages=()) for reading in readings]
            return self._clause(stopped, shared.values())
        return Clause(tuple(sorted(readings)))

    def _reading(self, found: Term | Reading, bits: int) -> Reading:
        languages = self._languages_of(bits)
        if isinstance(found, Reading):
            return found.only_in(languages)
        spelling, stop = found
        place = _with_postings(self._index.analyzer, (found,)) if stop else (found,)
        return Reading(((place,),), spelling, stop, (), (), languages)

    def _is_mostly_a_stop_word(self, readings: list[Reading]) -> bool:
        """Tell whether a word is a stop word in most documents that have it.

        Then it is one in every language, or `the` would weigh much in the rare German page.
        """
        if len({reading.stop for reading in readings}) < 2:
            return False
        terms = {term for reading in readings for term in reading.single_terms}
        df = Counter[bool]()
        for term in terms:
            df[term[1]] += self._index.term_stats(term).df
        return df[True] > df[False]

    def _languages_with(self, bits: int) -> Languages:
        chosen = [own for number, own in enumerate(self._languages) if bits >> number & 1]
        return narrowing(self._index, [language for own in chosen for language in own])


def narrowing(index: IndexReader, languages: list[str]) -> Languages:
    """Name languages as a reading does. Nothing needs narrowing to all those of the index."""
    return () if len(languages) == len(index.languages) else tuple(sorted(languages))


def _alike_in_ascii(bits: dict[Analyzer, int]) -> dict[Analyzer, int]:
    """Let one analyzer stand for all that read ASCII by its rules, as those of other scripts do."""
    first_with: dict[Rules, Analyzer] = {}
    joined: dict[Analyzer, int] = {}
    for analyzer in sorted(bits, key=lambda each: "latin" not in each.rules.scripts):
        first = first_with.setdefault(rules_for_word(analyzer.rules, "a"), analyzer)
        joined[first] = joined.get(first, 0) | bits[analyzer]
    return joined


def _batches(words: list[str]) -> Iterator[list[str]]:
    """Keep the plain words apart, since a batch of only those is analyzed sooner."""
    for alike in (list(filter(is_plain, words)), [word for word in words if not is_plain(word)]):
        for first in range(0, len(alike), _WORDS_AT_ONCE):
            yield alike[first : first + _WORDS_AT_ONCE]


def _read(index: IndexReader, analyzer: Analyzer, words: Words) -> Reading:
    """Read words in a row in one language. The exact spelling ranks first only for one word."""
    steps = analyzer.steps(list(words))
    phrase: Phrase = tuple(zip(*analyzer.terms_after(steps), strict=True))
    places: list[Place] = []
    stop = True
    for at, (word, term) in enumerate(zip(words, phrase, strict=True)):
        if is_spelled_out(analyzer, word):
            stem = steps.stems[at]
            is_last = at == len(words) - 1  # what follows it is open, and may be another particle
            places += _spelled_out(stem if is_last and word.startswith(stem) else word)
            forms = Forms((term,), (term,))
        else:
            forms = forms_of(index, analyzer, Spelling(steps.normalised[at], term))
            places.append(_with_postings(analyzer, forms.terms))
        stop = stop and any(is_stop for _, is_stop in forms.terms)

    synonyms = analyzer.synonyms.phrases.get(phrase, (phrase,))
    patterns = {tuple(places), *(_pattern(analyzer, each) for each in synonyms if each != phrase)}
    if len(words) == 1 and is_spelled_out(analyzer, words[0]):
        patterns.add((phrase,))  # its synonyms have this term, and so has anchor text
    label = " | ".join(" ".join(spelling for spelling, _ in each) for each in synonyms)
    stop = stop and all(is_stop for each in synonyms if each != phrase for _, is_stop in each)
    if len(words) > 1 or len(synonyms) > 1:
        return Reading(tuple(sorted(patterns)), label, stop)
    return Reading(tuple(sorted(patterns)), label, stop, forms.exact, forms.rivals)


def _spelled_out(word: str) -> list[Place]:
    return [(key,) for key in character_keys(word)]


def _with_postings(analyzer: Analyzer, terms: Place) -> Place:
    """A stop word that has no postings keeps its place in a phrase, and matches any word."""
    if not analyzer.index.stop_postings and any(stop for _, stop in terms):
        return ()
    return terms


def _pattern(analyzer: Analyzer, phrase: Phrase) -> Pattern:
    places: list[Place] = []
    for term in phrase:
        if is_spelled_out(analyzer, term[0]):
            places += _spelled_out(term[0])
        else:
            places.append(_with_postings(analyzer, (term,)))
    return tuple(places)
