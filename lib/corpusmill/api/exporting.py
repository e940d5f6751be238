"""Term statistics and exports. What they need is imported on use, so that queries start fast."""

import os
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from corpusmill.config import Settings
from corpusmill.errors import InputError
from corpusmill.store.locations import absolute
from corpusmill.store.snapshot import Snapshot

if TYPE_CHECKING:
    from corpusmill.search.searcher import Searcher

EXPORT_KINDS = ("matrix", "ciff")


class TermStatistics(ABC):
    """The part of `Corpus` that reads the index as a whole. Stop words count nowhere in it."""

    _settings: Settings

    @property
    @abstractmethod
    def _searcher(self) -> "Searcher": ...

    @abstractmethod
    def _snapshot(self, answering: str | None = None) -> Snapshot: ...

    def top_terms(self, by: str = "df", k: int = 10) -> dict[str, Any]:
        """The k `terms` with the largest df, cf, idf or information.

        By information, `mutual_information` is I(D;T) in nats; otherwise it is None.
        """
        from corpusmill.export.live_index import LiveIndex
        from corpusmill.export.terms import top_terms

        return top_terms(LiveIndex(self._snapshot("idf")), by, positive(k))

    def keywords(self, id: str, k: int = 10) -> list[dict[str, Any]]:
        """The k terms of a document with the largest tf x idf."""
        from corpusmill.export.terms import keywords

        return keywords(self._searcher.index, id, positive(k))

    def export(
        self,
        kind: str,
        output: str | os.PathLike[str],
        *,
        tf: str | None = None,
        idf: str | None = None,
    ) -> dict[str, Any]:
        """Write the document-term `matrix`, as .parquet or .npz, or the index as `ciff`.

        A matrix takes `tf` (raw, binary, relative, sublinear or max) and `idf` (plain, smoothed or
        none); the first of each is the default. Only an export of the same kind is overwritten.
        """
        from corpusmill.export.ciff import ciff_format
        from corpusmill.export.live_index import LiveIndex
        from corpusmill.export.matrix import matrix_format
        from corpusmill.export.output import write_export
        from corpusmill.export.weights import Weighting
        from corpusmill.index.analyzer import Analyzer

        if kind not in EXPORT_KINDS:
            raise InputError(f"cannot export {kind!r}. Choose from: {', '.join(EXPORT_KINDS)}")
        if kind != "matrix" and (tf or idf):
            raise InputError(f"tf and idf weight a matrix, and do not apply to {kind}")
        snapshot, location = self._snapshot("idf"), absolute(output)
        index = LiveIndex(snapshot)
        if kind == "matrix":
            weighting = Weighting(tf or "raw", idf or "plain", self._settings.search.tf_floor)
            format = matrix_format(index, weighting, location)
        else:
            format = ciff_format(index, Analyzer.of(snapshot), location)
        endpoint = snapshot.storage.endpoint or self._settings.storage.endpoint
        size_bytes = write_export(format, location, endpoint)
        counts = {"documents": index.documents, "terms": index.terms, "postings": index.postings}
        return {"output": location, **counts, "bytes": size_bytes}


def positive(k: int) -> int:
    if k < 1:
        raise InputError(f"k must be at least 1, not {k}")
    return k
