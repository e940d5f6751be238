"""Looking candidates up among the runs of the test set, and choosing each document's item.

One shuffle takes candidates to the ranges of `overlap_runs`. A second takes a score for each pair
of a document and an item to the document's segment.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, offsets_of, run_starts, to_arrow, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import TOKENS
from corpusmill.curation.overlap.candidates import ROW_BITS, SavedFilter, candidates
from corpusmill.curation.overlap.item_names import item_names
from corpusmill.curation.overlap.tables import OVERLAP_RUNS
from corpusmill.curation.tables import OVERLAPS
from corpusmill.engine.scratch import ScratchRows, save
from corpusmill.engine.shuffle import KeyRange, hash_boundaries, shuffle_blocks
from corpusmill.engine.workspace import Workspace
from corpusmill.kernels.block import slices
from corpusmill.kernels.counts import Counts
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import write_table
from corpusmill.text.settings import TextSettings

_SEGMENTS_IN_A_TASK = 16
"""So many share the cost of loading the filter."""
_CANDIDATE_BYTES = 1 << 20
"""Of those that are looked up at once. Each may give a pair for every holder of its run."""
_UNCOMMON = 1 << 32
"""A score is the number of shared runs, plus this for each that is not common."""


def write_overlaps(
    workspace: Workspace,
    test_set: Tables,
    filters: list[SavedFilter],
    segments: Sequence[Segment],
    text: TextSettings,
) -> list[DataFile]:
    executor, numbered = workspace.executor, list(enumerate(segments))
    count = max(min(executor.slots, len(segments)), -(-len(segments) // _SEGMENTS_IN_A_TASK))
    tasks = [(saved, numbered[first::count]) for saved in filters for first in range(count)]
    # Against a full filter, about one token in ten starts a candidate of 32 bytes.
    boundaries = hash_boundaries(executor, 3 * sum(each[TOKENS].rows for each in segments))
    look_up = partial(_look_up, workspace.scratch, test_set[OVERLAP_RUNS])
    saved = shuffle_blocks(executor, Counts, partial(candidates, text), tasks, boundaries, look_up)

    scores = [each for each in saved if each]
    if not scores:
        return []
    cuts = [((len(segments) * number // count) << ROW_BITS,) for number in range(1, count)]
    write = partial(_write, test_set, [segment.name for segment in segments])
    return files_of(shuffle_blocks(executor, Counts, _blocks, scores, cuts, write))


def _look_up(scratch: Storage, runs: StoredTable, arrived: KeyRange[Counts]) -> ScratchRows | None:
    blocks = (block for chunk in arrived.chunks for block in slices(chunk, _CANDIDATE_BYTES))
    return save(scratch, (_scores(runs, block.rows) for block in blocks))


def _scores(runs: StoredTable, wanted: Array) -> pa.Table:
    """The distinct pairs of address and item that these candidates give, in order, with scores."""
    digests = np.ascontiguousarray(wanted[:, 0])
    pairs = [np.empty((0, 3), np.int64)]
    for group in runs.scan_near(digests):
        digest, digest_end, item, is_common = map(to_numpy, group.columns)
        low, high = digests.searchsorted(digest[0]), digests.searchsorted(digest[-1], "right")
        firsts = digest.searchsorted(digests[low:high])
        counts = digest.searchsorted(digests[low:high], "right") - firsts
        offsets = offsets_of(counts)
        at = np.arange(offsets[-1]) + np.repeat(firsts - offsets[:-1], counts)
        asking = np.repeat(np.arange(low, high), counts)
        found = np.stack([wanted[asking, 2], item[at], is_common[at]], axis=1)
        pairs.append(found[digest_end[at] == wanted[asking, 1]])
    address, item, is_common, count = Counts.of(list(np.concatenate(pairs).T)).rows.T
    firsts = np.flatnonzero(run_starts(address) | run_starts(item))
    score = np.add.reduceat(count * np.where(is_common, 1, _UNCOMMON + 1), firsts)
    columns = {"address": address[firsts], "item": item[firsts], "score": score}
    return pa.table({name: to_arrow(values) for name, values in columns.items()})


def _blocks(scores: ScratchRows) -> Iterator[Counts]:
    for rows in scores.batches():
        yield Counts(np.stack(list(map(to_numpy, rows.columns)), axis=1))


def _write(test_set: Tables, segments: list[str], arrived: KeyRange[Counts]) -> Output:
    files = []
    for number, parts in groupby(_best_by_segment(arrived.chunks), itemgetter(0)):
        address, item, score = _best(np.concatenate([rows for _, rows in parts])).T
        rows, names = address - (number << ROW_BITS), item_names(test_set, item)
        columns = {"row": rows, "item": names, "runs": score % _UNCOMMON}
        files += write_table(test_set.storage, OVERLAPS, segments[number], **columns)
    return Output(files)


def _best_by_segment(chunks: Iterable[Counts]) -> Iterator[tuple[int, Array]]:
    for chunk in chunks:
        best = _best(chunk.rows)
        for rows in np.split(best, np.flatnonzero(np.diff(best[:, 0] >> ROW_BITS)) + 1):
            yield int(rows[0, 0] >> ROW_BITS), rows


def _best(rows: Array) -> Array:
    """Of rows in the order of address and item, each address's first with its highest score."""
    is_first = run_starts(rows[:, 0])
    highest = np.maximum.reduceat(rows[:, 2], np.flatnonzero(is_first))
    best = rows[rows[:, 2] == highest[np.cumsum(is_first) - 1]]
    return best[run_starts(best[:, 0])]
