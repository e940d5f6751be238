"""Word vectors by randomised truncated SVD. Reads ppmi; writes vectors.

It is subspace iteration on A A', shifted by half the least eigenvalue found, which about halves the
steps needed. The dense basis lies in scratch files, a block of rows each. The driver sees only Gram
matrices, whose side is the number of dimensions.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from corpusmill.arrays import Array, aligned_zeros, in_lanes, offsets_of, to_numpy
from corpusmill.engine.executor import Executor
from corpusmill.engine.scratch import ScratchArray
from corpusmill.kernels.radix import sort_order
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.text.tables import VOCABULARY
from corpusmill.vectors.lexicon import NO_WORDS, Lexicon
from corpusmill.vectors.settings import SvdSettings
from corpusmill.vectors.svd import add_product, gram, orthonormaliser, random_rows, singular
from corpusmill.vectors.tables import MARGINALS, PPMI, VECTORS

_Csr = tuple[ScratchArray, ScratchArray, ScratchArray]
"""Compressed sparse rows: offsets, columns and values."""
_Dense = Sequence[ScratchArray]
"""A dense matrix in blocks of rows."""

_NO_WEIGHTS = "no pair of words has a weight above 0. Lower ppmi.shift, or give more text."


class _Stripe(NamedTuple):
    """One block of rows of the sparse matrix, cut into a tile for each block of columns."""

    block: int
    tiles: list[_Csr]


def run(context: StageContext, settings: Settings) -> Output:
    executor, scratch, inputs = context.executor, context.scratch, context.inputs
    svd = settings[SvdSettings]
    if not inputs[PPMI].rows:
        cause = _NO_WEIGHTS if inputs[MARGINALS].rows else NO_WORDS.format("cooccurrence")
        return Output([], {"singular_values": []}, [f"svd: {cause}"])
    lexicon = Lexicon.of_paired_words(context)
    width = in_lanes(svd.dimensions + max(svd.dimensions // 4, 40))
    blocks = executor.partitions_for(4 * width * len(lexicon) + 4 * inputs[PPMI].rows)
    cuts = np.unique(np.linspace(0, len(lexicon), blocks + 1, dtype=int)).tolist()
    spans = list(pairwise(cuts))
    tiles = executor.map(partial(_cut, scratch, lexicon, cuts, inputs[PPMI]), range(len(spans)))
    by_word = [_Stripe(at, [tile for tile, _ in row]) for at, row in enumerate(tiles)]
    by_context = [_Stripe(at, [row[at][1] for row in tiles]) for at in range(len(spans))]

    step = partial(_dense_step, executor, scratch)
    basis, gram_matrix = step(partial(random_rows, svd.seed, width), spans)
    for iteration in range(svd.iterations + 1):
        to_orthonormal = orthonormaliser(gram_matrix)
        images, gram_matrix = step(partial(_image, basis, to_orthonormal), by_context)
        values, rotation = singular(gram_matrix)
        if iteration < svd.iterations:
            shift = to_orthonormal * values[-1] ** 2 / 2
            spent = [*basis, *images]
            basis, gram_matrix = step(partial(_next_basis, images, basis, shift), by_word)
            for saved in spent:
                saved.delete()

    values = values[values > 0][: svd.dimensions]
    to_vectors = to_orthonormal @ rotation[:, : len(values)] * values**svd.power
    skews = sum(executor.map(partial(_skews, to_vectors), basis))
    write = partial(_write, context.storage, lexicon, to_vectors * np.where(skews < 0, -1, 1))
    files = files_of(executor.map(write, list(zip(cuts, basis, strict=False))))
    warnings = []
    if len(values) < svd.dimensions:
        warnings.append(
            f"svd: the matrix has rank {len(values)}, so the vectors have no more dimensions"
        )
    return Output(files, {"singular_values": values.tolist()}, warnings)


def _cut(
    scratch: Storage, lexicon: Lexicon, cuts: list[int], stored: StoredTable, block: int
) -> list[tuple[_Csr, _Csr]]:
    """The tiles of one block of rows, each with its transpose."""
    ids = lexicon.ids.read()
    start, stop = cuts[block : block + 2]
    row_of_id = np.zeros(ids[-1] + 1, np.int32)
    row_of_id[ids] = np.arange(len(ids))
    parts = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))]
    for batch in stored.scan((ids[start],), (ids[stop - 1],)):
        row, column, value = map(to_numpy, batch.columns)
        parts.append((row_of_id[row] - start, row_of_id[column], value.astype(np.float32)))
    rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
    del parts

    def saved(height: int, rows: Array, columns: Array, values: Array) -> _Csr:
        save = partial(ScratchArray.of, scratch)
        return save(offsets_of(np.bincount(rows, minlength=height))), save(columns), save(values)

    def tile(low: int, high: int) -> tuple[_Csr, _Csr]:
        inside = (columns >= low) & (columns < high)
        row, column, value = rows[inside], columns[inside] - low, values[inside]
        order = sort_order(column)
        transposed = saved(high - low, column[order], row[order], value[order])
        return saved(stop - start, row, column, value), transposed

    return [tile(*span) for span in pairwise(cuts)]


def _dense_step(
    executor: Executor, scratch: Storage, make: Callable[[Any], Array], items: Sequence[Any]
) -> tuple[_Dense, Array]:
    """Make a dense matrix with a block for each item, and return it with its Gram matrix."""

    def work(batch: Sequence[Any]) -> tuple[list[ScratchArray], Array]:
        saved, total = [], np.zeros(1)
        for rows in map(make, batch):
            saved.append(ScratchArray.of(scratch, rows))
            total = total + gram(rows)
        return saved, total

    size = -(-len(items) // (2 * executor.slots))
    done = executor.map(work, [items[at : at + size] for at in range(0, len(items), size)])
    return [block for saved, _ in done for block in saved], np.sum([g for _, g in done], axis=0)


def _product(stripe: _Stripe, dense: _Dense) -> Array:
    total = aligned_zeros(dense[stripe.block].shape)
    for (offsets, columns, values), block in zip(stripe.tiles, dense, strict=True):
        if len(values):
            add_product(total, offsets.read(), columns.read(), values.read(), block.read())
    return total


def _image(basis: _Dense, to_orthonormal: Array, stripe: _Stripe) -> Array:
    return _product(stripe, basis) @ to_orthonormal.astype(np.float32)


def _next_basis(images: _Dense, basis: _Dense, shift: Array, stripe: _Stripe) -> Array:
    total = _product(stripe, images)
    total -= basis[stripe.block].read() @ shift.astype(np.float32)
    return total


def _skews(to_vectors: Array, block: ScratchArray) -> Array:
    """A column's sign is chosen so that the sum of its cubes is positive."""
    vectors = block.read() @ to_vectors.astype(np.float32)
    return (vectors * vectors * vectors).sum(axis=0, dtype=np.float64)


def _write(
    storage: Storage, lexicon: Lexicon, to_vectors: Array, item: tuple[int, ScratchArray]
) -> Output:
    start, block = item
    vectors = block.read() @ to_vectors.astype(np.float32)
    return Output(lexicon.write(storage, VECTORS["svd"], start, vectors))


STAGE = Stage(
    name="svd",
    version=1,
    settings=(SvdSettings,),
    reads=(VOCABULARY, MARGINALS, PPMI),
    writes=(VECTORS["svd"],),
    run=run,
    exact=False,
    shown_stats=("singular_values",),
    sample_settings={"svd.iterations": 1},
)
