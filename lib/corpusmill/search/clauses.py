"""A query as it is searched: clauses, each of which scores as one term.

A query's language is never guessed. A clause has a reading for the documents of each language.
"""

from collections.abc import Iterable
from typing import NamedTuple

from corpusmill.index.terms import Term

Place = tuple[Term, ...]
"""The terms of which any may stand at one position. With none, any word may."""
Pattern = tuple[Place, ...]
"""Places that must follow one another; mostly just one."""
Languages = tuple[str, ...]
"""Sorted codes. With none, every language."""


class Reading(NamedTuple):
    """What some words of a query match in the documents of some languages."""

    patterns: tuple[Pattern, ...]
    """Any of them: there are several for synonyms."""
    label: str
    stop: bool
    exact: tuple[Term, ...] = ()
    """If it is given, a document that lacks this term has the word in another spelling."""
    rivals: tuple[Term, ...] = ()
    """The keys of other spellings whose term is `exact` too."""
    languages: Languages = ()

    @property
    def single_terms(self) -> list[Term]:
        """The terms that match by themselves, whatever their position."""
        return [term for pattern in self.patterns if len(pattern) == 1 for term in pattern[0]]

    def only_in(self, languages: Languages) -> "Reading":
        return Reading(self.patterns, self.label, self.stop, self.exact, self.rivals, languages)

    def applies_to(self, language: str) -> bool:
        return not self.languages or not language or language in self.languages


class Clause:
    """The readings of some words, no two of which are for the same language. It never changes."""

    __slots__ = ("_content", "_hash", "readings")

    def __init__(self, readings: tuple[Reading, ...]) -> None:
        self.readings = readings
        # A clause may name hundreds of languages, and is a key at every step of a search.
        self._hash = hash(readings)
        content = tuple([reading for reading in readings if not reading.stop])
        self._content = Clause(content) if len(content) < len(readings) else None

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Clause) and self.readings == other.readings

    def __lt__(self, other: "Clause") -> bool:
        return self.readings < other.readings

    def __repr__(self) -> str:
        return f"Clause({self.readings})"

    @classmethod
    def of_term(cls, term: Term, languages: Languages = ()) -> "Clause":
        return cls((Reading((((term,),),), *term, languages=languages),))

    @property
    def has_single_terms(self) -> bool:
        return any(reading.single_terms for reading in self.readings)

    @property
    def is_stop(self) -> bool:
        return all(reading.stop for reading in self.readings)

    @property
    def is_ever_stop(self) -> bool:
        """Whether it is a stop word in any language."""
        return self._content is not None

    @property
    def content(self) -> "Clause":
        """The clause without the readings in which it is a stop word."""
        return self._content or self


def terms_of(clauses: Iterable[Clause]) -> set[Term]:
    """Collect the terms whose postings the clauses need."""
    readings = [reading for clause in clauses for reading in clause.readings]
    terms = {
        term
        for reading in readings
        for pattern in reading.patterns
        for place in pattern
        for term in place
    }
    terms.update(
        term for reading in readings if reading.exact for term in reading.exact + reading.rivals
    )
    return terms


def patterns_in(clauses: Iterable[Clause], language: str) -> set[Pattern]:
    readings = (reading for clause in clauses for reading in clause.readings)
    return {p for reading in readings if reading.applies_to(language) for p in reading.patterns}
