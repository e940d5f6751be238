"""Weighing the edges between hosts or domains by how many distinct pages make each.

In the edge shuffle, the page is the last word of its link's key. A page's links along one edge
therefore merge into one row, and all rows of an edge arrive together.
"""

from collections.abc import Iterator

import numpy as np

from corpusmill.arrays import Array
from corpusmill.engine.shuffle import KeyRange
from corpusmill.graph.edge_keys import EdgeKeys
from corpusmill.graph.edge_weights import as_key_word, combine_repeats, weights_of
from corpusmill.graph.levels import LINKING_PAGES, Level
from corpusmill.kernels.counts import Counts
from corpusmill.store.manifest import Output
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.writer import TableWriter


def write_weighted_stripes(
    storage: Storage, level: Level, keys: EdgeKeys, arrived: KeyRange[Counts]
) -> Output:
    files: list[DataFile] = []
    for stripe, runs in keys.by_stripe(chunk.rows for chunk in arrived.chunks):
        with (
            TableWriter(storage, level.edges, str(stripe)) as plain,
            TableWriter(storage, level.weighted_edges, str(stripe)) as weighted,
            TableWriter(storage, LINKING_PAGES, str(stripe)) as linking,
        ):
            if level.linking_pages:
                runs = _recorded(linking, keys, stripe, runs)
            for rows in combine_repeats(map(_as_unit_links, runs), summed=True):
                ends, pages = keys.ends(stripe, rows), weights_of(rows)
                plain.append(**ends)
                weighted.append(**ends, pages=pages.astype(np.int64), weight=1 + np.log(pages))
        files += plain.files + weighted.files + linking.files
    return Output(files)


def _recorded(
    writer: TableWriter, keys: EdgeKeys, stripe: int, runs: Iterator[Array]
) -> Iterator[Array]:
    """Pass the rows on, and write down the edge and the page of each."""
    for rows in runs:
        writer.append(**keys.ends(stripe, rows), page=rows[:, -2].copy())
        yield rows


def _as_unit_links(rows: Array) -> Array:
    """Turn each row (edge key, page, links) into one link of weight 1."""
    ones = np.ones(len(rows))
    return np.column_stack([rows[:, :-2], as_key_word(ones), ones.astype(np.int64)])
