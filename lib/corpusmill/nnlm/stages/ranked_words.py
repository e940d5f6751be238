"""Ranking the words of `lm` by their counts."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from corpusmill.arrays import Array, contiguous, to_numpy
from corpusmill.engine.scratch import ScratchArray
from corpusmill.lm.symbols import END_ID, UNKNOWN_ID
from corpusmill.nnlm.architecture import Architecture
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage


@dataclass(frozen=True)
class RankedWords:
    ids: ScratchArray
    """For each rank, its id in `lm`."""
    counts: ScratchArray
    """For each rank, its occurrences."""
    known: ScratchArray
    """For each word of `lm`, its id in the corpus's vocabulary."""
    band_shares: list[float]
    """For each band, its share of all tokens."""


def rank_words(
    scratch: Storage,
    architecture: Architecture,
    sentences: int,
    known_words: StoredTable,
    vocabulary: StoredTable,
) -> RankedWords:
    """Rank by falling count. An unknown word that never occurs has the last rank."""
    wanted = contiguous(known_words.read(["word"])["word"])
    known, counts, unknown = list[Array](), list[Array](), 0
    for rows in vocabulary.batches(groups_at_once=64):
        is_known = pc.is_in(rows["word"], wanted)
        known.append(to_numpy(rows["id"].filter(is_known)))
        counts.append(to_numpy(rows["count"].filter(is_known)))
        unknown += int(to_numpy(rows["count"]).sum() - counts[-1].sum())
    by_id = np.concatenate([*counts, [sentences, unknown]])
    order = np.argsort(-by_id, kind="stable")
    ids = np.append(np.arange(len(wanted)), [END_ID, UNKNOWN_ID])[order]
    by_rank = by_id[order]
    totals = np.add.reduceat(by_rank, [band.start for band in architecture.bands])
    return RankedWords(
        ids=ScratchArray.of(scratch, ids),
        counts=ScratchArray.of(scratch, by_rank),
        known=ScratchArray.of(scratch, np.concatenate(known)),
        band_shares=(totals / totals.sum()).tolist(),
    )
