"""A document's links as columns. A page has hundreds, and an object for each would cost much."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from corpusmill.corpus.document import Link


@dataclass(slots=True)
class LinkColumns(Sequence[Link]):
    targets: Sequence[str]
    fallbacks: Sequence[str]
    anchors: Sequence[str]

    @staticmethod
    def of(links: Sequence[Link]) -> "LinkColumns":
        if not links:
            return _NO_LINKS
        return links if type(links) is LinkColumns else LinkColumns(*zip(*links, strict=True))

    def rows(self) -> Iterator[tuple[str, str, str]]:
        return zip(self.targets, self.fallbacks, self.anchors, strict=True)

    def __len__(self) -> int:
        return len(self.targets)

    def __iter__(self) -> Iterator[Link]:
        return map(Link._make, self.rows())

    def __getitem__(self, at: Any) -> Any:
        kind: Any = LinkColumns if isinstance(at, slice) else Link
        return kind(self.targets[at], self.fallbacks[at], self.anchors[at])


_NO_LINKS = LinkColumns((), (), ())
