"""Train GloVe in one task with all its cores. Reads cooccurrence; writes vectors."""

from functools import partial

import numpy as np

from corpusmill.config import Settings
from corpusmill.corpus.tables import VOCABULARY
from corpusmill.spark.context import StageContext
from corpusmill.spark.training import Schedule, read_rows, require_room, train
from corpusmill.stages.stage import Stage
from corpusmill.store.arrays import to_numpy
from corpusmill.store.manifest import Output
from corpusmill.store.reader import StoredTable
from corpusmill.store.saved import SavedArray
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.vectors.glove import Glove
from corpusmill.vectors.lexicon import NO_WORDS, Lexicon
from corpusmill.vectors.tables import COOCCURRENCE, MARGINALS, VECTORS

_SHUFFLED_PAIRS = 1 << 21


def run(context: StageContext, settings: Settings) -> Output:
    cluster, scratch, inputs, own = context.cluster, context.scratch, context.inputs, settings.glove
    pairs = inputs[COOCCURRENCE]
    if not pairs.rows:
        return Output([], {"losses": []}, [f"glove: {NO_WORDS.format('cooccurrence')}"])
    (lexicon,) = cluster.map(
        partial(Lexicon.paired, scratch, inputs[VOCABULARY]), [inputs[MARGINALS]]
    )
    trainer, scale = Glove(own, len(lexicon)), context.stats["cooccurrence"]["scale"]
    remedies = "Raise cooccurrence.min_count, lower glove.dimensions"
    require_room(cluster, "glove", 1, trainer.shape, remedies)
    shuffle = partial(_examples, scratch, lexicon, trainer, pairs, scale)
    examples = cluster.map(shuffle, range(0, pairs.rows, _SHUFFLED_PAIRS))
    schedule = Schedule(examples, own.epochs, own.seed, own.threads or cluster.cores_of_each(1))
    model, losses = train(context, trainer, schedule)
    (files,) = cluster.map(partial(_write, context.storage, lexicon, trainer), [model])
    return Output(files, {"losses": losses})


def _examples(
    scratch: Storage, lexicon: Lexicon, trainer: Glove, pairs: StoredTable, scale: int, start: int
) -> SavedArray:
    word, other, counts = map(to_numpy, pairs.slice(start, start + _SHUFFLED_PAIRS).columns)
    word, other = np.searchsorted(lexicon.ids.read(), [word, other])
    order = np.random.default_rng([trainer.settings.seed, start]).permutation(len(counts))
    return SavedArray.of(scratch, trainer.examples(word, other, counts / scale).take(order, axis=0))


def _write(
    storage: Storage, lexicon: Lexicon, trainer: Glove, pieces: list[SavedArray]
) -> list[DataFile]:
    vectors = trainer.word_vectors(read_rows(pieces), lexicon.counts.read())
    return lexicon.write(storage, VECTORS["glove"], 0, vectors)


STAGE = Stage(
    name="glove",
    version=2,
    settings=("glove",),
    ignores=("glove.threads",),
    reads=(VOCABULARY, COOCCURRENCE, MARGINALS),
    writes=(VECTORS["glove"],),
    run=run,
    exact=False,
)
