"""What a test item is called: its id, and also its place if another item has that id."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, Column, hashes, to_arrow, to_numpy
from corpusmill.curation.overlap.tables import OVERLAP_ITEMS, OVERLAP_SHARED_IDS
from corpusmill.engine.executor import Executor
from corpusmill.engine.shuffle import KeyRange, hash_boundaries, shuffle_blocks
from corpusmill.kernels.counts import Counts
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import TableWriter

_GROUPS_AT_ONCE = 16


def write_shared_ids(executor: Executor, items: StoredTable) -> list[DataFile]:
    boundaries = hash_boundaries(executor, 16 * items.rows)
    batches = list(map(items.only, executor.deal(items.files)))
    consume = partial(_write_repeated, items.storage)
    return files_of(shuffle_blocks(executor, Counts, _counted_ids, batches, boundaries, consume))


def _digests(ids: Column) -> Array:
    return hashes(ids) & np.iinfo(np.int64).max


def _counted_ids(items: StoredTable) -> Iterator[Counts]:
    for rows in items.batches(["id"], _GROUPS_AT_ONCE):
        yield Counts.of([_digests(rows["id"])])


def _write_repeated(storage: Storage, arrived: KeyRange[Counts]) -> Output:
    with TableWriter(storage, OVERLAP_SHARED_IDS) as writer:
        for chunk in arrived.chunks:
            writer.append(digest=chunk.rows[chunk.counts > 1, 0])
    return Output(writer.files)


def item_names(test_set: Tables, numbers: Array) -> list[str]:
    """The name of each of these items, of which there is at least one."""
    distinct, places = np.unique(numbers, return_inverse=True)
    items = pa.concat_tables(
        rows.filter(to_arrow(np.isin(to_numpy(rows["item"]), distinct)))
        for rows in test_set[OVERLAP_ITEMS].scan_near(distinct)
    )
    digests = _digests(items["id"])
    is_shared = np.zeros(len(digests), bool)
    for rows in test_set[OVERLAP_SHARED_IDS].scan_near(np.sort(digests)):
        is_shared |= np.isin(digests, to_numpy(rows["digest"]))
    names = [
        f"{item['id']} ({item['place']})" if shared else item["id"]
        for item, shared in zip(items.to_pylist(), is_shared, strict=True)
    ]
    return [names[place] for place in places.tolist()]
