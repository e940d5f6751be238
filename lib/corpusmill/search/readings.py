"""What a word or a phrase of a query means in one language."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from corpusmill.index.analyzer import Analyzer
from corpusmill.index.language_rules import rules_for_word
from corpusmill.index.reader import IndexReader
from corpusmill.index.search_keys import accent_key, character_keys, is_spelled_out
from corpusmill.index.settings import AUTO
from corpusmill.index.spelling import typed_plainly
from corpusmill.index.synonyms import Phrase, Term
from corpusmill.search.clauses import Pattern, Place, Reading

_MOST_ACCENTED_WORDS = 64
"""The web has countless misspellings of a common word, and each costs a list to read."""
_SHORTEST_BARE_WORD, _MOST_TIMES_AS_COMMON = 3, 4
"""A first letter is no clitic if the rest is shorter, or so much rarer than the whole."""


class _Forms(NamedTuple):
    """The terms that a word may have in a document, and how to tell the spelling that was typed."""

    terms: Place
    exact: tuple[Term, ...] = ()
    rivals: tuple[Term, ...] = ()


def read_by_each(
    index: IndexReader, analyzers: Iterable[Analyzer], words: tuple[str, ...]
) -> Iterator[tuple[Reading, list[Analyzer]]]:
    """The readings of words in a row, each with the analyzers that make it."""
    if len(words) > 1 or not words[0].isascii() or index.analyzer.synonym_groups:
        yield from ((_read(index, analyzer, words), [analyzer]) for analyzer in analyzers)
        return
    # The usual word means just its term, and most languages agree on that.
    by_term: dict[Term, list[Analyzer]] = {}
    for analyzer in analyzers:
        by_term.setdefault(analyzer.term_of(words[0]), []).append(analyzer)
    for term, agreeing in by_term.items():
        if index.analyzer.index.fold_accents is None and index.accented_words(term[0]):
            yield from ((_read(index, analyzer, words), [analyzer]) for analyzer in agreeing)
        else:
            yield Reading(((_with_postings(index.analyzer, (term,)),),), *term), agreeing


def _read(index: IndexReader, analyzer: Analyzer, words: tuple[str, ...]) -> Reading:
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
        return _with_other_accents(index, analyzer, word, own)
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


def _with_other_accents(index: IndexReader, analyzer: Analyzer, word: str, own: Term) -> _Forms:
    """The word with accents that the query left out, or without those that a document left out."""
    plain = word if word.isascii() else typed_plainly([word])[0]
    plain_term = own if plain == word else analyzer.term_of(plain)
    accented = _accented_words(index, analyzer, word, plain_term)
    if plain == word and not accented:
        return _Forms((own,))

    term_of = dict(zip(accented, analyzer.term_list(list(accented)), strict=True))
    # A stop word has no stem to share, and is meant only if it has the very same letters.
    term_of = {w: term for w, term in term_of.items() if not term[1] or accented[w] == plain}
    if _may_lose_accents(analyzer, own, plain_term):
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
    index: IndexReader, analyzer: Analyzer, word: str, plain_term: Term
) -> dict[str, str]:
    """The corpus's accented forms of a word, each with its spelling without accents."""
    df = index.accented_words(plain_term[0])
    if not df:
        return {}
    plain_word, *plain = typed_plainly([word, *df])
    # Documents of another language may have put a word under this term.
    listed = zip(df, plain, analyzer.term_list(plain), strict=True)
    forms = {
        form: bare
        for form, bare, (term, _) in listed
        if term == plain_term[0] and _accents_agree(word, plain_word, form, bare)
    }
    likeliest = sorted(forms, key=lambda form: (forms[form] != plain_word, -df[form], form))
    return {form: forms[form] for form in likeliest[:_MOST_ACCENTED_WORDS]}


def _accents_agree(word: str, plain_word: str, other: str, plain_other: str) -> bool:
    """No letter has one accent in the word and a different one in the other, as in `má`, `mà`."""
    letters = zip(word, plain_word, other, plain_other, strict=False)
    return all(a in (b, plain_a) or b == plain_b for a, plain_a, b, plain_b in letters)
