"""What a word or a phrase of a query means in one language."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from corpusmill.index.analyzer import Analyzer
from corpusmill.index.language_rules import Rules, rules_for_word
from corpusmill.index.reader import IndexReader
from corpusmill.index.search_keys import accent_key, character_keys, is_spelled_out
from corpusmill.index.settings import AUTO
from corpusmill.index.spelling import typed_plainly
from corpusmill.index.synonyms import Phrase, Term
from corpusmill.search.clauses import Pattern, Place, Reading
from corpusmill.store.memo import Memo

Words = tuple[str, ...]
Readings = list[tuple[Reading, list[Analyzer]]]
"""Each with the analyzers that make it."""

_FEW_WORDS = 8
"""So many are analyzed sooner one at a time."""
_SPELLINGS_KEPT = 1 << 16
_MOST_ACCENTED_WORDS = 64
"""The web has countless misspellings of a common word, and each costs a list to read."""
_SHORTEST_BARE_WORD, _MOST_TIMES_AS_COMMON = 3, 4
"""A first letter is no clitic if the rest is shorter, or so much rarer than the whole."""


class _Forms(NamedTuple):
    """The terms that a word may have in a document, and how to tell the spelling that was typed."""

    terms: Place
    exact: tuple[Term, ...] = ()
    rivals: tuple[Term, ...] = ()


class _Speller(NamedTuple):
    """The term of any word in one language, and its spelling without accents."""

    analyzer: Analyzer
    terms: Memo[str, Term]
    plainly: Memo[str, str]

    def learn(self, words: list[str]) -> None:
        self.plainly.learn(words)
        self.terms.learn([*words, *map(self.plainly.__getitem__, words)])


def _speller(analyzer: Analyzer, plainly: Memo[str, str]) -> _Speller:
    return _Speller(analyzer, Memo(analyzer.term_list, _SPELLINGS_KEPT), plainly)


def read_by_each(
    index: IndexReader, analyzers: Collection[Analyzer], spans: list[Words]
) -> list[Readings]:
    """The readings of each run of words."""
    usual: list[str] = []
    if not index.analyzer.synonym_groups:
        usual = [words[0] for words in spans if len(words) == 1 and words[0].isascii()]
    known = dict(zip(zip(usual), _read_usual_words(index, analyzers, usual), strict=True))
    return [
        known[words] if words in known else [(_read(index, a, words), [a]) for a in analyzers]
        for words in spans
    ]


def _read_usual_words(
    index: IndexReader, analyzers: Collection[Analyzer], words: list[str]
) -> list[Readings]:
    """The usual word is in ASCII and means just its term, on which most languages agree."""
    readings: list[Readings] = [[] for _ in words]
    alike = _alike_in_ascii(tuple(analyzers))
    by_term: list[dict[Term, list[Analyzer]]] = [defaultdict(list) for _ in words]
    for analyzer, sharing in alike.items():
        for terms, term in zip(by_term, _terms(analyzer, words), strict=True):
            terms[term] += sharing
    seeks_accents = index.analyzer.index.fold_accents is None
    if seeks_accents:
        index.accented_words.learn([term[0] for terms in by_term for term in terms])
    with_accents: dict[Analyzer, list[int]] = defaultdict(list)
    for at, terms in enumerate(by_term):
        for term, agreeing in terms.items():
            if seeks_accents and index.accented_words[term[0]]:
                for analyzer in filter(alike.__contains__, agreeing):
                    with_accents[analyzer].append(at)
            else:
                place = _with_postings(index.analyzer, (term,))
                readings[at].append((Reading(((place,),), *term), agreeing))
    plainly = Memo(typed_plainly, _SPELLINGS_KEPT)
    for analyzer, places in with_accents.items():
        found = _read_with_accents(index, _speller(analyzer, plainly), [words[at] for at in places])
        for at, reading in zip(places, found, strict=True):
            readings[at].append((reading, alike[analyzer]))
    return readings


@lru_cache(maxsize=32)
def _alike_in_ascii(analyzers: tuple[Analyzer, ...]) -> dict[Analyzer, list[Analyzer]]:
    """Groups that read such words by the same rules, as those of other scripts do, under one."""
    by_rules: dict[Rules, list[Analyzer]] = defaultdict(list)
    for analyzer in sorted(analyzers, key=lambda each: "latin" not in each.rules.scripts):
        by_rules[rules_for_word(analyzer.rules, "a")].append(analyzer)
    return {sharing[0]: sharing for sharing in by_rules.values()}


def _terms(analyzer: Analyzer, words: list[str]) -> list[Term]:
    if len(words) <= _FEW_WORDS:
        return list(map(analyzer.term_of, words))
    return analyzer.term_list(words)


def _read_with_accents(index: IndexReader, speller: _Speller, words: list[str]) -> list[Reading]:
    """As `_read`, for usual words whose terms are also those of words with accents."""
    analyzer = speller.analyzer
    steps = analyzer.steps(words)
    terms = list(zip(*analyzer.terms_after(steps), strict=True))
    accented = [form for spelling, _ in terms for form in index.accented_words[spelling]]
    speller.learn([*steps.normalised, *accented])
    readings = []
    for word, term in zip(steps.normalised, terms, strict=True):
        forms = _with_other_accents(index, speller, word, term)
        patterns = ((_with_postings(analyzer, forms.terms),),)
        stop = any(is_stop for _, is_stop in forms.terms)
        readings.append(Reading(patterns, term[0], stop, forms.exact, forms.rivals))
    return readings


def _read(index: IndexReader, analyzer: Analyzer, words: Words) -> Reading:
    """The reading of words in a row. Only for a single word does the exact spelling rank first."""
    steps = analyzer.steps(list(words))
    phrase: Phrase = tuple(zip(*analyzer.terms_after(steps), strict=True))
    places: list[Place] = []
    stop = True
    for at, (word, term) in enumerate(zip(words, phrase, strict=True)):
        if is_spelled_out(analyzer, word):
            stem = steps.stems[at]
            is_last = at == len(words) - 1  # what follows it is open, and may be another particle
            places += _spelled_out(stem if is_last and word.startswith(stem) else word)
            forms = _Forms((term,), (term,))
        else:
            forms = _forms(index, analyzer, steps.normalised[at], term)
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


def _forms(index: IndexReader, analyzer: Analyzer, word: str, own: Term) -> _Forms:
    clitics = rules_for_word(analyzer.rules, word).clitics
    if clitics and analyzer.index.stemmer == AUTO and not own[1]:
        return _with_clitics(index, analyzer, own, clitics)
    if analyzer.index.fold_accents is None:
        speller = _speller(analyzer, Memo(typed_plainly, _SPELLINGS_KEPT))
        return _with_other_accents(index, speller, word, own)
    return _Forms((own,))


def _with_clitics(
    index: IndexReader, analyzer: Analyzer, own: Term, clitics: tuple[str, ...]
) -> _Forms:
    """The word behind each clitic. If it may start with one itself, what follows that as well."""
    stem, least_df = own[0], index.term_stats(own).df / _MOST_TIMES_AS_COMMON
    rests = [stem.removeprefix(clitic) for clitic in clitics if stem.startswith(clitic)]
    bare = analyzer.term_list([rest for rest in rests if len(rest) >= _SHORTEST_BARE_WORD])
    stems = [stem, *(term[0] for term in bare if index.term_stats(term).df >= least_df)]
    forms = analyzer.term_list([clitic + each for each in stems for clitic in ("", *clitics)])
    return _Forms(tuple(sorted({own, *(term for term in forms if not term[1])})), (own,))


def _with_other_accents(index: IndexReader, speller: _Speller, word: str, own: Term) -> _Forms:
    """The word with accents that the query left out, or without those that a document left out."""
    plain = word if word.isascii() else speller.plainly[word]
    plain_term = own if plain == word else speller.terms[plain]
    accented = _accented_words(index, speller, word, plain_term)
    if plain == word and not accented:
        return _Forms((own,))

    term_of = {form: speller.terms[form] for form in accented}
    # A stop word has no stem to share, and is meant only if it has the very same letters.
    term_of = {w: term for w, term in term_of.items() if not term[1] or accented[w] == plain}
    if _may_lose_accents(speller.analyzer, own, plain_term):
        term_of[plain], accented[plain] = plain_term, plain
    terms = tuple(sorted({own, *term_of.values()}))
    # Some stemmers drop accents, and give `papá` the term of `papa`. Only keys tell those apart.
    rivals = [
        w for w, term in term_of.items() if term == own and w != word and accented[w] == plain
    ]
    if rivals and plain != word:
        return _Forms(terms, (accent_key(plain_term[0], word),))
    return _Forms(terms, (own,), tuple(accent_key(plain_term[0], w) for w in sorted(rivals)))


def _may_lose_accents(analyzer: Analyzer, own: Term, plain_term: Term) -> bool:
    """`thé` does not mean `the`, and `liberté` is not Italian, though `liberte` might be."""
    is_foreign = len(plain_term[0]) < len(own[0]) and not analyzer.rules.borrows_accents
    return not plain_term[1] and not is_foreign


def _accented_words(
    index: IndexReader, speller: _Speller, word: str, plain_term: Term
) -> dict[str, str]:
    """The corpus's accented forms of a word, each with its spelling without accents."""
    df = index.accented_words[plain_term[0]]
    if not df:
        return {}
    if not df.keys() <= speller.terms.keys():
        speller.learn([word, *df])
    plain_word = speller.plainly[word]
    plain = {form: speller.plainly[form] for form in df}
    # Documents of another language may have put a word under this term.
    forms = {
        form: bare
        for form, bare in plain.items()
        if speller.terms[bare][0] == plain_term[0] and _accents_agree(word, plain_word, form, bare)
    }
    likeliest = sorted(forms, key=lambda form: (forms[form] != plain_word, -df[form], form))
    return {form: forms[form] for form in likeliest[:_MOST_ACCENTED_WORDS]}


def _accents_agree(word: str, plain_word: str, other: str, plain_other: str) -> bool:
    """No letter has one accent in the word and a different one in the other, as in `má`, `mà`."""
    if word == plain_word:
        return True
    letters = zip(word, plain_word, other, plain_other, strict=False)
    return all(a in (b, plain_a) or b == plain_b for a, plain_a, b, plain_b in letters)
