"""Which posting lists the readings of a batch need, and how long they are, before any is read."""

from collections.abc import Collection
from typing import NamedTuple

from corpusmill.index.reader import IndexReader
from corpusmill.index.terms import Term
from corpusmill.search.clauses import Reading


class Respelled(NamedTuple):
    """The list of the documents that have a word in other spellings. It overrides that of `own`."""

    own: Term | None
    """The term of the spelling that was typed, if any document has it."""
    others: tuple[tuple[Term, int, int], ...]
    """Each with the factors by which its tf counts as a match, and as the typed spelling."""


ListName = Term | Respelled


class ListCatalog:
    """Numbers the lists: first those of the terms that have postings, then the respelled ones."""

    def __init__(self, index: IndexReader, terms: Collection[Term]) -> None:
        found = zip(terms, index.units.term_infos(list(terms)), strict=True)
        self.infos = {term: infos for term, infos in found if infos}
        self.names: list[ListName] = list(self.infos)
        self.sizes = [sum([info.postings for info in infos]) for infos in self.infos.values()]
        """The most documents that each list can have."""
        self._numbers = {name: number for number, name in enumerate(self.names)}

    def lists_of(self, reading: Reading) -> list[int]:
        """Number the lists of a one-place reading. A document counts in the first that has it."""
        terms = list(filter(self.infos.__contains__, reading.patterns[0][0]))
        if not terms:
            return []
        if len(terms) == 1 and not reading.exact:
            return [self._numbers[terms[0]]]
        exact = reading.exact or terms
        own = next(filter(exact.__contains__, terms), None)
        others = [
            (term, term in terms, (term in exact) - (term in reading.rivals))
            for term in dict.fromkeys([*terms, *exact, *reading.rivals])
            if term != own and term in self.infos
        ]
        lists = [self._add(Respelled(own, tuple(others)))] if others else []
        return [*lists, self._numbers[own]] if own else lists

    def _add(self, name: Respelled) -> int:
        number = self._numbers.setdefault(name, len(self.names))
        if number == len(self.names):
            self.names.append(name)
            self.sizes.append(sum([self.size_of(term) for term, _, _ in name.others]))
        return number

    def size_of(self, name: ListName) -> int:
        return self.sizes[self._numbers[name]]

    def room_for(self, number: int) -> int:
        """Count the postings that a list takes in memory. A respelled one keeps its sources."""
        is_respelled = number >= len(self.infos)
        return 2 * self.sizes[number] if is_respelled else self.sizes[number]
