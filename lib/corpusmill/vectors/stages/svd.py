"""Word vectors by randomised truncated SVD. Reads ppmi by word and by context; writes vectors.

It is subspace iteration on A A', shifted by half the least eigenvalue found, which about halves the
steps needed. The dense basis lies in scratch files, a piece of rows each. The driver sees only Gram
matrices, whose side is the number of dimensions.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from corpusmill.arrays import Array, aligned_zeros, in_lanes, offsets_of, to_numpy
from corpusmill.engine.executor import Executor
from corpusmill.engine.scratch import ScratchArray
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.text.tables import VOCABULARY
from corpusmill.vectors.lexicon import NO_WORDS, Lexicon
from corpusmill.vectors.settings import SvdSettings
from corpusmill.vectors.sparse import add_product, gram, orthonormaliser, random_rows, singular
from corpusmill.vectors.tables import MARGINALS, PPMI, PPMI_BY_CONTEXT, VECTORS

Block = tuple[ScratchArray, ScratchArray, ScratchArray]
"""Compressed sparse rows: offsets, columns and values."""
Dense = Sequence[ScratchArray]

_NO_WEIGHTS = "no pair of words has a weight above 0. Lower ppmi.shift, or give more text."


@dataclass(frozen=True)
class _Stripe:
    """The rows of one piece, as a block for each piece of the columns."""

    piece: int
    blocks: list[Block]


def run(context: StageContext, settings: Settings) -> Output:
    executor, scratch, inputs, svd = (
        context.executor,
        context.scratch,
        context.inputs,
        settings[SvdSettings],
    )
    if not inputs[PPMI].rows:
        cause = _NO_WEIGHTS if inputs[MARGINALS].rows else NO_WORDS.format("cooccurrence")
        return Output([], {"singular_values": []}, [f"svd: {cause}"])
    (lexicon,) = executor.map(
        partial(Lexicon.paired, scratch, inputs[VOCABULARY]), [inputs[MARGINALS]]
    )
    width = in_lanes(svd.dimensions + max(svd.dimensions // 4, 40))
    pieces = executor.partitions_for(4 * width * len(lexicon) + 4 * inputs[PPMI].rows)
    cuts = np.unique(np.linspace(0, len(lexicon), pieces + 1, dtype=int)).tolist()
    spans, cut = list(pairwise(cuts)), partial(_cut, scratch, lexicon, cuts)
    stripes = executor.map(
        cut, [(inputs[t], at) for t in (PPMI, PPMI_BY_CONTEXT) for at in range(len(spans))]
    )
    by_word, by_context = stripes[: len(spans)], stripes[len(spans) :]

    step = partial(_dense_step, executor, scratch)
    basis, products = step(partial(random_rows, svd.seed, width), spans)
    for iteration in range(svd.iterations + 1):
        upright = orthonormaliser(products)
        images, products = step(partial(_image, basis, upright), by_context)
        values, rotation = singular(products)
        if iteration < svd.iterations:
            shifted = upright * values[-1] ** 2 / 2
            spent, (basis, products) = basis, step(partial(_next, images, basis, shifted), by_word)
            for saved in (*spent, *images):
                saved.delete()

    values = values[values > 0][: svd.dimensions]
    to_vectors = upright @ rotation[:, : len(values)] * values**svd.power
    skews = sum(executor.map(partial(_skews, to_vectors), basis))
    write = partial(_write, context.storage, lexicon, to_vectors * np.where(skews < 0, -1, 1))
    written = executor.map(write, list(zip(cuts, basis, strict=False)))
    warning = f"svd: the matrix has rank {len(values)}, so the vectors have no more dimensions"
    return Output(
        [file for files in written for file in files],
        {"singular_values": values.tolist()},
        [warning] * (len(values) < svd.dimensions),
    )


def _cut(
    scratch: Storage, lexicon: Lexicon, cuts: list[int], item: tuple[StoredTable, int]
) -> _Stripe:
    (stored, piece), ids = item, lexicon.ids.read()
    start, stop = cuts[piece : piece + 2]
    places = np.zeros(ids[-1] + 1, np.int32)
    places[ids] = np.arange(len(ids))
    parts = [(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))]
    for some in stored.scan((ids[start],), (ids[stop - 1],)):
        row, column, value = map(to_numpy, some.columns)
        parts.append((places[row] - start, places[column], value.astype(np.float32)))
    rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
    del parts

    def block(low: int, high: int) -> Block:
        inside = (columns >= low) & (columns < high)
        offsets = offsets_of(np.bincount(rows[inside], minlength=stop - start))
        save = partial(ScratchArray.of, scratch)
        return save(offsets), save(columns[inside] - low), save(values[inside])

    return _Stripe(piece, [block(*span) for span in pairwise(cuts)])


def _dense_step(
    executor: Executor, scratch: Storage, make: Callable[[Any], Array], items: Sequence[Any]
) -> tuple[Dense, Array]:
    """A dense matrix with a piece for each item, and its Gram matrix."""

    def work(share: Sequence[Any]) -> tuple[list[ScratchArray], Array]:
        saved, total = [], np.zeros(1)
        for rows in map(make, share):
            saved.append(ScratchArray.of(scratch, rows))
            total = total + gram(rows)
        return saved, total

    size = -(-len(items) // (2 * executor.slots))
    done = executor.map(work, [items[at : at + size] for at in range(0, len(items), size)])
    return [piece for saved, _ in done for piece in saved], np.sum([g for _, g in done], axis=0)


def _product(stripe: _Stripe, dense: Dense) -> Array:
    total = aligned_zeros(dense[stripe.piece].shape)
    for (offsets, columns, values), piece in zip(stripe.blocks, dense, strict=True):
        if len(values):
            add_product(total, offsets.read(), columns.read(), values.read(), piece.read())
    return total


def _image(basis: Dense, upright: Array, stripe: _Stripe) -> Array:
    return _product(stripe, basis) @ upright.astype(np.float32)


def _next(images: Dense, basis: Dense, shifted: Array, stripe: _Stripe) -> Array:
    total = _product(stripe, images)
    total -= basis[stripe.piece].read() @ shifted.astype(np.float32)
    return total


def _skews(to_vectors: Array, piece: ScratchArray) -> Array:
    """A column's sign is chosen so that the sum of its cubes is positive."""
    vectors = piece.read() @ to_vectors.astype(np.float32)
    return (vectors * vectors * vectors).sum(axis=0, dtype=np.float64)


def _write(
    storage: Storage, lexicon: Lexicon, to_vectors: Array, item: tuple[int, ScratchArray]
) -> list[DataFile]:
    start, piece = item
    return lexicon.write(
        storage, VECTORS["svd"], start, piece.read() @ to_vectors.astype(np.float32)
    )


STAGE = Stage(
    name="svd",
    version=1,
    settings=(SvdSettings,),
    reads=(VOCABULARY, MARGINALS, PPMI, PPMI_BY_CONTEXT),
    writes=(VECTORS["svd"],),
    run=run,
    exact=False,
    shown_stats=("singular_values",),
    sample_settings={"svd.iterations": 1},
)
