"""Storing a test set: its items, their words, and their runs in the order of their hashes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, run_starts, to_numpy
from corpusmill.curation.overlap.item_names import write_shared_ids
from corpusmill.curation.overlap.items import Item, read_items
from corpusmill.curation.overlap.letters import Letters
from corpusmill.curation.overlap.run_hashes import hash_runs
from corpusmill.curation.overlap.sources import Source, Sources
from corpusmill.curation.overlap.stretches import StretchCutter
from corpusmill.curation.overlap.tables import (
    MOST_HOLDERS,
    OVERLAP_ITEMS,
    OVERLAP_RUNS,
    OVERLAP_TEXTS,
)
from corpusmill.engine.shuffle import KeyRange, hash_boundaries, shuffle_blocks
from corpusmill.engine.workspace import Workspace
from corpusmill.kernels.counts import Counts
from corpusmill.store.manifest import Output, files_of, total_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import TableWriter
from corpusmill.text.tokenizer import BATCH_BYTES

_COUNTS = ("items", "short_items", "words", "letter_bytes", "runs")
_ITEM_BYTES = 100
"""What an item costs in a batch beside its texts."""
_RUN_BYTES = 32
_SORTING_BYTES = 512
"""The budget for each run of a block that is sorted."""


@dataclass(frozen=True)
class TextPartition:
    """Every so many row groups of `overlap_texts`, for one task."""

    texts: StoredTable
    first: int
    step: int

    def batches(self) -> Iterator[pa.Table]:
        size, before = self.texts.table.group_rows, 0
        for file in self.texts.files:
            groups = -(-file.rows // size)
            for group in range((self.first - before) % self.step, groups, self.step):
                yield self.texts.group(file, group)
            before += groups


def prepare(workspace: Workspace, sources: Sources, run_words: int) -> Output:
    executor, storage = workspace.executor, workspace.storage
    parts = executor.map(partial(_read, storage, run_words), list(enumerate(sources.batches)))
    stats = {name: total_of(parts, name) for name in _COUNTS}
    skipped = sum((Counter(part.stats["skipped"]) for part in parts), Counter[str]())
    tables = Tables(storage, tuple(files_of(parts)))
    runs = _write_runs(workspace, tables[OVERLAP_TEXTS], run_words, stats["runs"])
    shared_ids = write_shared_ids(executor, tables[OVERLAP_ITEMS])
    return Output([*tables.files, *runs, *shared_ids], stats | {"skipped": dict(skipped)})


def _read(storage: Storage, run_words: int, task: tuple[int, list[Source]]) -> Output:
    number, sources = task
    cutter, skipped = StretchCutter(run_words), Counter[str]()
    items = (item for source in sources for item in read_items(source, skipped))
    with TableWriter(storage, OVERLAP_ITEMS) as names, TableWriter(storage, OVERLAP_TEXTS) as texts:
        for batch in _batches(items):
            numbers = (number << 32) + names.rows + np.arange(len(batch))
            ids = [item.id.encode(errors="replace") for item in batch]
            names.append(item=numbers, id=ids, place=[item.place for item in batch])
            texts.append_table(cutter.cut(numbers, batch))
    stats = {name: cutter.counts[name] for name in _COUNTS}
    return Output([*names.files, *texts.files], stats | {"skipped": dict(skipped)})


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += sum(map(len, item.texts)) + _ITEM_BYTES
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _write_runs(
    workspace: Workspace, texts: StoredTable, run_words: int, runs: int
) -> list[DataFile]:
    executor = workspace.executor
    boundaries = hash_boundaries(executor, runs * _RUN_BYTES)
    tasks = len(boundaries) + 1
    partitions = [TextPartition(texts, first, tasks) for first in range(tasks)]
    produce = partial(_sorted_runs, run_words, executor.budget_bytes // _SORTING_BYTES)
    consume = partial(_write_range, workspace.storage)
    return files_of(shuffle_blocks(executor, Counts, produce, partitions, boundaries, consume))


def _sorted_runs(run_words: int, block_runs: int, partition: TextPartition) -> Iterator[Counts]:
    """Blocks whose key is both halves of a run's hash, and then an item that holds it."""
    held: list[Array] = []
    for rows in partition.batches():
        runs = hash_runs(Letters.of(rows["words"]), run_words)
        runs[:, 2] = to_numpy(rows["item"])[runs[:, 2]]
        held.append(runs)
        if sum(map(len, held)) >= block_runs:
            yield _as_block(held)
            held = []
    if held:
        yield _as_block(held)


def _as_block(runs: list[Array]) -> Counts:
    return Counts(_first_holders(Counts.of(list(np.concatenate(runs).T)).rows))


def _first_rows(rows: Array) -> Array:
    return np.flatnonzero(run_starts(rows[:, 0]) | run_starts(rows[:, 1]))


def _first_holders(rows: Array) -> Array:
    """Keep at most `MOST_HOLDERS + 1` rows of each run, enough to show that it is common."""
    back = MOST_HOLDERS + 1
    is_surplus = np.zeros(len(rows), bool)
    is_surplus[back:] = (rows[back:, 0] == rows[:-back, 0]) & (rows[back:, 1] == rows[:-back, 1])
    return rows[~is_surplus] if is_surplus.any() else rows


def _write_range(storage: Storage, arrived: KeyRange[Counts]) -> Output:
    with TableWriter(storage, OVERLAP_RUNS) as writer:
        unfinished = np.empty((0, 4), np.int64)
        for chunk in arrived.chunks:
            rows = _first_holders(np.concatenate([unfinished, chunk.rows]))
            finished, unfinished = np.split(rows, _first_rows(rows)[-1:])
            _append_runs(writer, finished)
        _append_runs(writer, unfinished)
    return Output(writer.files)


def _append_runs(writer: TableWriter, rows: Array) -> None:
    firsts = _first_rows(rows)
    holders = np.diff(firsts, append=len(rows))
    is_common = np.repeat(holders > MOST_HOLDERS, holders)
    kept = ~is_common
    kept[firsts] = True
    digest, digest_end, item = (rows[kept, word] for word in range(3))
    writer.append(digest=digest, digest_end=digest_end, item=item, is_common=is_common[kept])
