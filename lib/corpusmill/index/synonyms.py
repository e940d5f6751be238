"""Synonym files: a group of equivalents on each line."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import cycle

from corpusmill.errors import InputError
from corpusmill.index.terms import Phrase, Term
from corpusmill.io.delimited import filled, split
from corpusmill.io.text_files import read_text_file

_HEADER_CELL = re.compile(
    r"(word|term|phrase|synonym|equivalent|variant|alias|canonical|from|to)s?[ _]?\d*",
    re.IGNORECASE,
)


def read_synonyms(location: str, endpoint: str | None = None) -> list[list[str]]:
    """Read the groups of a file.

    Entries are parted by commas, semicolons, tabs, bars, `=` or `=>`. A title is passed over.
    """
    groups: list[list[str]] = []
    alone: list[tuple[int, str]] = []
    content = read_text_file(location, "a synonym file", endpoint)
    for number, line in enumerate(content.splitlines(), 1):
        listed = re.sub(r"=>?|[;\t|]", ",", re.sub(r"(^|\s)#.*|^sep=.$", "", line))
        if listed.count('"') % 2 and re.search(r'(^|,)\s*"[^"]*$', listed):
            raise InputError(
                f"{location} line {number}: a quote is not closed. Keep each group on one line."
            )
        entries = filled(split(listed, ","))
        if entries and not groups:
            if len(entries) > 1 and all(map(_HEADER_CELL.fullmatch, entries)):
                continue
            alone.clear()  # those lines were titles
        if len(entries) == 1:
            alone.append((number, line))
        elif entries:
            groups.append(entries)
    if alone:
        number, line = alone[0]
        raise InputError(
            f"{location} line {number}: {line.strip()[:60]!r} has no synonym. "
            "Part the entries of a line with commas, as in: usa, united states"
        )
    if not groups:
        raise InputError(f"{location} holds no synonyms. List some, or unset index.synonyms.")
    # A column of remarks would make one group of all lines.
    endings = Counter(group[-1] for group in groups if len(group) > 2)
    entry, lines = endings.most_common(1)[0] if endings else ("", 0)
    if lines >= max(3, len(groups) / 4):
        raise InputError(
            f"{location}: {entry[:60]!r} ends {lines:,} lines, which makes all their entries "
            "synonyms. Remove that column, or if this is meant, put the entry first."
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
        """Analyze the entries of groups. Groups that share an entry become one."""
        merged = _merged([[tuple(analyze(entry)) for entry in entries] for entries in groups])
        single: dict[Term, Term] = {}
        for group in merged:
            terms = [phrase[0] for phrase in group if len(phrase) == 1]
            single |= zip(terms, cycle(terms[:1]))
        indexed = [
            [tuple(single.get(term, term) for term in phrase) for phrase in group]
            for group in merged
            if max(map(len, group)) > 1
        ]
        phrases: dict[Phrase, tuple[Phrase, ...]] = {}
        for group in _merged(indexed):
            phrases |= dict.fromkeys(group, tuple(sorted(group)))
        return cls(single, phrases)


def _merged(groups: list[list[Phrase]]) -> list[list[Phrase]]:
    """Return the connected groups, each with its entries in the order of their first mention."""
    parents: dict[Phrase, Phrase] = {}

    def root(phrase: Phrase) -> Phrase:
        while (parent := parents.setdefault(phrase, phrase)) != phrase:
            parents[phrase] = parents[parent]
            phrase = parent
        return phrase

    for group in groups:
        roots = [root(phrase) for phrase in group if phrase]
        parents |= zip(roots, cycle(roots[:1]))
    members = defaultdict(list)
    for phrase in parents:
        members[root(phrase)].append(phrase)
    return list(members.values())
