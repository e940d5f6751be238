"""Estimate a language model. Reads tokens; writes its vocabulary and a table for each order."""

from functools import partial

import numpy as np
import pyarrow as pa

from corpusmill.corpus.tables import LIVE, SENTENCES, SOURCES, TOKENS
from corpusmill.errors import InputError
from corpusmill.ingest.files.listing import one_file
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.texts import read_texts, text_file
from corpusmill.lm.adjust import Adjuster
from corpusmill.lm.encoding import Encoder
from corpusmill.lm.interpolate import uniform_prob
from corpusmill.lm.join import in_ranges
from corpusmill.lm.model import NgramModel
from corpusmill.lm.settings import LmSettings, NgramSettings
from corpusmill.lm.smoothing import Smoothing, check_method, fit_shares, mixture, smoothings
from corpusmill.lm.stages.counting import count
from corpusmill.lm.stages.estimating import Method, estimate
from corpusmill.lm.symbols import UNKNOWN, Shape
from corpusmill.lm.tables import LM_TABLES, LM_VOCABULARY
from corpusmill.lm.windows import windows_of
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output
from corpusmill.store.reader import StoredTable, Tables
from corpusmill.store.records import Json
from corpusmill.store.settings import StorageSettings
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile, Table, column
from corpusmill.store.writer import TableWriter
from corpusmill.text.commonest import commonest_words
from corpusmill.text.settings import TextSettings
from corpusmill.text.tables import VOCABULARY, WORD_IDS
from corpusmill.text.vocabulary import Vocabulary

_HELD_OUT_MB = 4
"""A few weights are fitted well by far less text."""

_KNOWN = Table("known", "The known words.", (column("id", pa.int64(), "In `vocabulary`."),))


def run(context: StageContext, settings: Settings) -> Output:
    executor, lm, order = context.executor, settings[LmSettings], settings[NgramSettings].order
    choose = partial(_choose_words, context.storage, context.scratch, lm)
    ((files, known),) = executor.map(choose, [context.inputs[VOCABULARY]])
    shape = Shape(order, known.rows)
    counted = count(context, Adjuster(shape, lm.smoothing.endswith("kneser-ney")), known)
    chosen, warnings = smoothings(lm, counted.tallies)
    formats = context.inputs[SOURCES].read(["format"])["format"].to_pylist()
    metadata: Json = {"order": order, "smoothing": lm.smoothing, "by_lines": "lines" in formats}
    if lm.heldout:
        plain = estimate(executor, context.scratch, Method(shape, chosen, [1] * order), counted)
        words = Vocabulary(
            Tables(context.storage, tuple(files))[LM_VOCABULARY], settings[TextSettings]
        )
        model = NgramModel(Tables(context.scratch, tuple(plain.files)), words, metadata)
        ((shares, history),) = executor.map(partial(_fit, settings), [model])
        chosen = [Smoothing(weight=share) for share in shares]
        metadata["heldout_perplexities"] = [10**-mean for mean in history]
    if lm.heldout or lm.weights:
        metadata["weights"] = mixture([smoothing.weight for smoothing in chosen])
    elif any(chosen[0].discounts):
        metadata["discounts"] = [list(smoothing.discounts) for smoothing in chosen]
    method = Method(shape, chosen, [lm.min_count(n) for n in range(1, order + 1)])
    written = estimate(executor, context.storage, method, counted)
    return Output(files + written.files, metadata | written.stats, warnings)


def _choose_words(
    storage: Storage, scratch: Storage, settings: LmSettings, vocabulary: StoredTable
) -> tuple[list[DataFile], StoredTable]:
    with TableWriter(storage, LM_VOCABULARY) as words, TableWriter(scratch, _KNOWN) as known:
        for rows in commonest_words(vocabulary, settings.min_count(1), settings.max_vocabulary):
            words.append(id=words.rows + np.arange(len(rows)), word=rows["word"])
            known.append(id=rows["id"])
    return words.files, StoredTable(scratch, _KNOWN, tuple(known.files))


def _fit(settings: Settings, model: NgramModel) -> tuple[list[float], list[float]]:
    location, endpoint = settings[LmSettings].heldout or "", settings[StorageSettings].endpoint
    file = text_file(location, None, model.by_lines, endpoint)
    encoded = Encoder(model.vocabulary, UNKNOWN).encode(read_texts(file, settings[InputSettings]))
    if not len(encoded.words):
        raise InputError(f"{location} holds no word, so lm.heldout cannot fit any weight")
    windows = windows_of(model.shape, encoded.words, encoded.lengths)
    found = [loaded.likelihoods(some) for loaded, some in in_ranges(model, windows)]
    return fit_shares(np.hstack(found), uniform_prob(model.shape))


def _also_depends_on(settings: Settings) -> Json:
    """It is worked out before Spark starts, and so is the place to refuse settings."""
    check_method(settings[LmSettings], settings[NgramSettings].order)
    heldout = settings[LmSettings].heldout
    if not heldout:
        return {}
    file = one_file(heldout, settings[StorageSettings].endpoint)
    if file.size_bytes > _HELD_OUT_MB << 20:
        raise InputError(f"{file.location}: lm.heldout may have at most {_HELD_OUT_MB} MB")
    return {"heldout_file": [file.size_bytes, file.modified_ns]}


STAGE = Stage(
    name="lm",
    version=1,
    settings=(NgramSettings, LmSettings),
    ignores=("ngrams.min_count",),
    also_depends_on=_also_depends_on,
    reads=(SOURCES, LIVE, TOKENS, SENTENCES, VOCABULARY, WORD_IDS),
    writes=LM_TABLES,
    run=run,
    also_sees=(InputSettings, TextSettings),
)
