"""Writing the links of edge files as segments."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, string_buffers, to_numpy
from corpusmill.corpus import tables
from corpusmill.ingest.segment_writer import LINK_BYTES, SegmentWriter
from corpusmill.ingest.web.urls import NOT_AN_ID, record_link
from corpusmill.kernels.interner import Interner
from corpusmill.store.storage import Storage

_NAME_BYTES = 12


class EdgeSegments(SegmentWriter):
    def __init__(self, storage: Storage, name: str, limit_bytes: int) -> None:
        # Splits are cut to fill one segment, and a small remainder would list most names again.
        super().__init__(storage, name, limit_bytes * 5 // 4)
        self._names = Interner()
        self._held: list[tuple[Array, Array | None]] = []
        self.counts = Counter[str]()

    def add(self, data: Array, starts: Array, ends: Array, weights: Array | None) -> None:
        """Take edges as spans of padded bytes: a source, its target, the next source, and so on."""
        before = self._names_bytes()
        self._held.append((self._names.add_spans(data, starts, ends).reshape(-1, 2), weights))
        self._grew(len(starts) // 2 * LINK_BYTES + self._names_bytes() - before)

    def add_coded(self, names: Column, ends: Array, weights: Array | None) -> None:
        """Take edges as rows of two places in `names`."""
        self._held.append((self._names.add(names)[ends], weights))
        self._grew(len(ends) * LINK_BYTES + self._names_bytes())

    def _names_bytes(self) -> int:
        """Where few links share a name, the table of names is what takes the memory."""
        return self._names.size * _NAME_BYTES + self._names.size_bytes // 2

    def _write_held(self) -> None:
        names = self._names.strings()
        fallbacks = _fallbacks(names)
        ends = np.concatenate([ends for ends, _ in self._held])
        kept: Array | slice = slice(None)
        if fallbacks.null_count:
            kept = to_numpy(fallbacks.is_valid())[ends].all(axis=1)
            self.counts["dropped"] += len(ends) - int(kept.sum())
        self._write_links(names, fallbacks, np.full(len(ends[kept]), -1, np.int32), ends[kept])
        self.counts["edges"] += len(ends[kept])
        self.counts["link_fallbacks"] += pc.sum(pc.not_equal(fallbacks, ""), min_count=0).as_py()
        if any(weights is not None for _, weights in self._held):
            weights = [np.ones(len(ends)) if w is None else w for ends, w in self._held]
            self._write(tables.LINK_WEIGHTS, weight=np.concatenate(weights)[kept])
        self._names, self._held = Interner(), []


def _fallbacks(names: pa.Array) -> pa.Array:
    """The fallback of each name, or null if its links are dropped. Only URLs go through Python."""
    fallbacks = pa.repeat("", len(names))
    if (string_buffers(names)[0] == ord("#")).any():
        pages = pc.extract_regex(names, r"^(?P<page>[^#]+)#[^#]+$").flatten()[0]
        fallbacks = pc.coalesce(pages, "")
    addresses = pc.match_substring_regex(names, NOT_AN_ID)
    links = [record_link(name, "", "", None) for name in names.filter(addresses).to_pylist()]
    found = pa.array([link and link.fallback for link in links], pa.string())
    return pc.replace_with_mask(fallbacks, addresses, found) if links else fallbacks
