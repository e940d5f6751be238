"""The terms that a query's word may have in a document: with other accents, or behind a clitic."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from corpusmill.index.analyzer import Analyzer
from corpusmill.index.language_rules import rules_for_word
from corpusmill.index.reader import AccentedWord, IndexReader
from corpusmill.index.search_keys import accent_key
from corpusmill.index.settings import AUTO
from corpusmill.index.spelling import typed_plainly
from corpusmill.index.terms import Term
from corpusmill.search.clauses import Place

_MOST_ACCENTED_WORDS = 64
"""The web has countless misspellings of a common word, and each costs a list to read."""
_SHORTEST_BARE_WORD, _MOST_TIMES_AS_COMMON = 3, 4
"""A first letter is no clitic if the rest is shorter, or so much rarer than the whole."""


class Forms(NamedTuple):
    """The terms that a word may have. `exact` and `rivals` are those of its `Reading`."""

    terms: Place
    exact: tuple[Term, ...] = ()
    rivals: tuple[Term, ...] = ()


class Spelling(NamedTuple):
    """A normalised word and its term."""

    word: str
    term: Term


def forms_of(index: IndexReader, analyzer: Analyzer, typed: Spelling) -> Forms:
    """Find the forms of a word in the documents that `analyzer` has analyzed."""
    clitics = rules_for_word(analyzer.rules, typed.word).clitics
    if clitics and analyzer.index.stemmer == AUTO and not typed.term[1]:
        return _with_clitics(index, analyzer, typed.term, clitics)
    if analyzer.index.fold_accents is not None:
        return Forms((typed.term,))
    unaccented = typed
    if (word := typed_plainly([typed.word])[0]) != typed.word:
        unaccented = Spelling(word, analyzer.term_of(word))
    return with_other_accents(index, analyzer, [(typed, unaccented)])[0]


def _with_clitics(
    index: IndexReader, analyzer: Analyzer, own: Term, clitics: tuple[str, ...]
) -> Forms:
    """Put the word behind each clitic. If it may start with one itself, do so for the rest too."""
    stem, least_df = own[0], index.term_stats(own).df / _MOST_TIMES_AS_COMMON
    rests = [stem.removeprefix(clitic) for clitic in clitics if stem.startswith(clitic)]
    bare = analyzer.term_list([rest for rest in rests if len(rest) >= _SHORTEST_BARE_WORD])
    stems = [stem, *(term[0] for term in bare if index.term_stats(term).df >= least_df)]
    forms = analyzer.term_list([clitic + each for each in stems for clitic in ("", *clitics)])
    return Forms(tuple(sorted({own, *(term for term in forms if not term[1])})), (own,))


def with_other_accents(
    index: IndexReader, analyzer: Analyzer, words: list[tuple[Spelling, Spelling]]
) -> list[Forms]:
    """Add the accents that a query left out, and drop those that a document may have left out.

    Each word comes as it was typed, and without its accents.
    """
    listed = [index.accented_words[unaccented.term[0]] for _, unaccented in words]
    term_of = _terms(analyzer, (each.unaccented for own in listed for each in own))
    accented = [
        _meant_by(typed.word, unaccented, own, term_of)
        for (typed, unaccented), own in zip(words, listed, strict=True)
    ]
    term_of = _terms(analyzer, (each.spelling for own in accented for each in own))
    return [
        _forms(analyzer, typed, unaccented, own, term_of)
        for (typed, unaccented), own in zip(words, accented, strict=True)
    ]


def _terms(analyzer: Analyzer, words: Iterable[str]) -> dict[str, Term]:
    distinct = list(set(words))
    return dict(zip(distinct, analyzer.term_list(distinct), strict=True)) if distinct else {}


def _meant_by(
    typed: str, unaccented: Spelling, listed: Sequence[AccentedWord], term_of: dict[str, Term]
) -> list[AccentedWord]:
    """Choose the accented forms of a word from those that are listed under its term."""
    word, (stem, _) = unaccented
    # Documents of another language may have put a word under this term.
    meant = [each for each in listed if term_of[each.unaccented][0] == stem]
    if typed != word:
        meant = [each for each in meant if _accents_agree(typed, word, each)]
    if len(meant) > _MOST_ACCENTED_WORDS:
        meant.sort(key=lambda each: (each.unaccented != word, -each.df, each.spelling))
    return meant[:_MOST_ACCENTED_WORDS]


def _accents_agree(typed: str, unaccented: str, other: AccentedWord) -> bool:
    """No letter may have one accent as typed and a different one in the other, as in `má`, `mà`."""
    letters = zip(typed, unaccented, other.spelling, other.unaccented, strict=False)
    return all(a in (b, bare_a) or b == bare_b for a, bare_a, b, bare_b in letters)


def _forms(
    analyzer: Analyzer,
    typed: Spelling,
    unaccented: Spelling,
    accented: list[AccentedWord],
    term_of: dict[str, Term],
) -> Forms:
    own, has_accents = typed.term, typed.word != unaccented.word
    if not has_accents and not accented:
        return Forms((own,))
    # Some stemmers drop accents, and give `papá` the term of `papa`. Only keys tell those apart.
    terms, rivals = {own}, []
    for spelling, bare, _ in accented:
        term, has_same_letters = term_of[spelling], bare == unaccented.word
        if has_same_letters or not term[1]:  # a stop word has no stem to share
            terms.add(term)
        if has_same_letters and term == own and spelling != typed.word:
            rivals.append(spelling)
    stem = unaccented.term[0]
    if not has_accents:
        keys = tuple([accent_key(stem, spelling) for spelling in sorted(rivals)])
        return Forms(tuple(sorted(terms)), (own,), keys)
    if _may_lose_accents(analyzer, own, unaccented.term):
        terms.add(unaccented.term)
        if unaccented.term == own:
            rivals.append(unaccented.word)
    return Forms(tuple(sorted(terms)), (accent_key(stem, typed.word) if rivals else own,))


def _may_lose_accents(analyzer: Analyzer, own: Term, unaccented: Term) -> bool:
    """`thé` does not mean `the`, and `liberté` is not Italian, though `liberte` might be."""
    is_foreign = len(unaccented[0]) < len(own[0]) and not analyzer.rules.borrows_accents
    return not unaccented[1] and not is_foreign
