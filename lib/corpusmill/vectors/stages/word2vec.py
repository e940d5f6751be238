"""Train word2vec. Reads tokens; writes the vectors of words, and of their character n-grams."""

from functools import partial

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, offsets_of, to_lists
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import LIVE, SENTENCES, TOKENS
from corpusmill.engine.scratch import ScratchArray
from corpusmill.errors import InputError
from corpusmill.kernels.interner import Interner
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.writer import TableWriter
from corpusmill.text.commonest import commonest_words
from corpusmill.text.tables import VOCABULARY, WORD_IDS
from corpusmill.text.vocabulary import places_among
from corpusmill.vectors.lexicon import NO_WORDS, Lexicon
from corpusmill.vectors.settings import MOST_SOFTMAX_WORDS, Word2vecSettings
from corpusmill.vectors.stages.training_rounds import Schedule, model_bytes, read_rows, train
from corpusmill.vectors.subwords import ngrams_of
from corpusmill.vectors.tables import SUBWORD_VECTORS, VECTORS
from corpusmill.vectors.training import centre_of
from corpusmill.vectors.word2vec import BREAK, Word2vec, word_vectors

_FEWER_WORDS = "raise word2vec.min_count or set word2vec.max_vocabulary"
_NO_PAIRS = (
    "word2vec: no sentence kept two words to learn from. "
    "Lower word2vec.min_count, set word2vec.sample=0, or give more text."
)
_WORDS_AT_ONCE = 1 << 14


def run(context: StageContext, settings: Settings) -> Output:
    executor, scratch = context.executor, context.scratch
    section = settings[Word2vecSettings]
    vocabulary = context.inputs[VOCABULARY]
    ((lexicon, trainer),) = executor.map(partial(_prepare, scratch, section), [vocabulary])
    if not len(lexicon):
        return Output([], {"losses": []}, [f"word2vec: {NO_WORDS.format('word2vec')}"])
    if section.loss == "softmax" and len(lexicon) > MOST_SOFTMAX_WORDS:
        raise InputError(
            f"the full softmax takes at most {MOST_SOFTMAX_WORDS:,} words, and there are "
            f"{len(lexicon):,}. Use word2vec.loss=negative-sampling, or {_FEWER_WORDS}."
        )
    remedies = f"{_FEWER_WORDS}, lower word2vec.dimensions"
    if section.subwords:
        remedies += ", drop word2vec.subwords"
    context.require_room(model_bytes(trainer.shape), remedies, section.partitions)
    texts = executor.map(partial(_text, scratch, lexicon), segments_with(context.inputs, WORD_IDS))
    threads = section.threads or executor.cores_of_each(section.partitions)
    rounds = section.merges if section.partitions > 1 else 1
    schedule = Schedule(texts, section.epochs, section.seed, threads, section.partitions, rounds)
    model, losses = train(context, trainer, schedule)
    if not any(losses):  # the vectors are still the random ones
        return Output([], {"losses": []}, [_NO_PAIRS])
    (files,) = executor.map(partial(_write, context.storage, lexicon, trainer), [model])
    return Output(files, {"losses": losses})


def _prepare(
    scratch: Storage, settings: Word2vecSettings, vocabulary: StoredTable
) -> tuple[Lexicon, Word2vec]:
    chosen = commonest_words(vocabulary, settings.min_count, settings.max_vocabulary)
    lexicon = Lexicon.of(scratch, vocabulary, chosen)
    words = len(lexicon)
    starts, members = np.arange(words + 1), np.arange(words, dtype=np.int32)
    inputs = words
    if settings.subwords and words:
        ngrams, sizes, indices = _subwords(lexicon)
        members = np.insert(indices + words, offsets_of(sizes)[:-1], members)
        starts, inputs = offsets_of(sizes + 1), words + len(ngrams)
    bags = ScratchArray.of(scratch, starts), ScratchArray.of(scratch, members)
    return lexicon, Word2vec(settings, lexicon.counts, *bags, inputs)


def _subwords(lexicon: Lexicon) -> tuple[pa.Array, Array, Array]:
    """Return the distinct n-grams in byte order, how many each word has, and their indices."""
    distinct = Interner()
    sizes, codes = [], []
    for start in range(0, len(lexicon), _WORDS_AT_ONCE):
        words = lexicon.words(start, start + _WORDS_AT_ONCE).to_pylist()
        lists = pa.array(map(ngrams_of, words), pa.list_(pa.string()))
        sizes.append(np.diff(lists.offsets))
        codes.append(distinct.add(lists.values))
    ngrams, indices = distinct.in_byte_order()
    return ngrams, np.concatenate(sizes), indices[np.concatenate(codes)]


def _text(scratch: Storage, lexicon: Lexicon, segment: Segment) -> ScratchArray:
    rows = places_among(lexicon.ids.read(), segment[WORD_IDS].array("id"), BREAK - 1)
    codes, lengths = segment.live_bodies()
    words = np.insert(rows.take(codes), np.cumsum(lengths), BREAK)
    return ScratchArray.of(scratch, words[words >= BREAK])


def _write(
    storage: Storage, lexicon: Lexicon, trainer: Word2vec, blocks: list[ScratchArray]
) -> list[DataFile]:
    model = read_rows(blocks, 0, trainer.inputs)
    size = trainer.settings.dimensions
    means = word_vectors(model, trainer.starts.read(), trainer.members.read())
    if trainer.settings.partitions > 1:
        # Merging inflates what all words share, which blurs cosines.
        centre = centre_of(means, lexicon.counts.read())
        model -= centre
        means -= centre
    with TableWriter(storage, SUBWORD_VECTORS) as subwords:
        ngrams = _subwords(lexicon)[0] if trainer.settings.subwords else []
        for start in range(0, len(ngrams), _WORDS_AT_ONCE):
            rows = model[len(lexicon) + start :][:_WORDS_AT_ONCE, :size]
            subwords.append(ngram=ngrams[start : start + len(rows)], vector=to_lists(rows))
    return lexicon.write(storage, VECTORS["word2vec"], 0, means[:, :size]) + subwords.files


STAGE = Stage(
    name="word2vec",
    version=2,
    settings=(Word2vecSettings,),
    ignores=("word2vec.threads",),
    reads=(LIVE, TOKENS, SENTENCES, VOCABULARY, WORD_IDS),
    writes=(VECTORS["word2vec"], SUBWORD_VECTORS),
    run=run,
    exact=False,
    shown_stats=("losses",),
    sample_settings={"word2vec.epochs": 1},
)
