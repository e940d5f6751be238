"""Synonym files: a group of equivalents on each line."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass

from corpusmill.errors import InputError
from corpusmill.store.typed import read_typed

Term = tuple[str, bool]
"""A term's spelling, and whether it is a stop word."""
Phrase = tuple[Term, ...]
"""Terms that must follow one another; mostly just one."""

_HEADER_CELL = re.compile(
    r"(word|term|phrase|synonym|equivalent|variant|alias|canonical|from|to)s?[ _]?\d*",
    re.IGNORECASE,
)


def read_synonyms(location: str) -> list[list[str]]:
    """Entries are parted by commas, semicolons, tabs, bars, `=` or `=>`. A title is passed over."""
    groups: list[list[str]] = []
    alone = []
    for number, line in enumerate(read_typed(location, "a synonym file").splitlines(), 1):
        listed = re.sub(r"=>?|[;\t|]", ",", re.sub(r"(^|\s)#.*|^sep=.$", "", line))
        entries = [cell.strip() for cell in next(csv.reader([listed], skipinitialspace=True), [])]
        entries = list(filter(None, entries))
        if len(entries) == 1 and groups:
            alone.append((number, line))
        elif len(entries) == 1:
            alone = [(number, line)]
        elif entries and (groups or not all(map(_HEADER_CELL.fullmatch, entries))):
            alone = alone if groups else []
            groups.append(entries)
    for number, line in alone[:1]:
        raise InputError(
            f"{location} line {number}: {line.strip()[:60]!r} has no synonym. "
            "Part the entries of a line with commas, as in: usa, united states"
        )
    return groups


@dataclass(frozen=True)
class Synonyms:
    single: dict[Term, Term]
    """The index maps each single word of a group to the first."""
    phrases: dict[Phrase, tuple[Phrase, ...]]
    """For groups with an entry of several words, the alternatives that a query searches for."""

    @classmethod
    def of(cls, groups: list[list[str]], analyze: Callable[[str], list[Term]]) -> "Synonyms":
        """Groups that share an entry are one group."""
        group_of: dict[Phrase, list[Phrase]] = {}
        for entries in groups:
            phrases = list(filter(None, (tuple(analyze(entry)) for entry in entries)))
            known = [other for phrase in phrases for other in group_of.get(phrase, ())]
            merged = list(dict.fromkeys([*known, *phrases]))
            group_of |= dict.fromkeys(merged, merged)
        single = {
            phrase[0]: next(other[0] for other in group if len(other) == 1)
            for phrase, group in group_of.items()
            if len(phrase) == 1
        }

        def as_indexed(phrase: Phrase) -> Phrase:
            return tuple(single.get(term, term) for term in phrase)

        phrases_of = {
            as_indexed(phrase): tuple(sorted(set(map(as_indexed, group))))
            for phrase, group in group_of.items()
            if max(map(len, group)) > 1
        }
        return cls(single, phrases_of)
