"""Train a feed-forward language model. Reads tokens and `lm`; writes weights and word vectors."""

from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import numpy as np

from corpusmill.arrays import Array, to_lists
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import LIVE, SENTENCES, TOKENS
from corpusmill.engine.torch_processes import check_processes, run_torch
from corpusmill.errors import InputError
from corpusmill.ingest.settings import InputSettings
from corpusmill.lm.heldout import heldout_identity, heldout_windows
from corpusmill.lm.mixture import Mixture
from corpusmill.lm.model import NgramModel
from corpusmill.lm.settings import LmSettings, NgramSettings
from corpusmill.lm.smoothing import fit_weights
from corpusmill.lm.symbols import Shape
from corpusmill.lm.tables import LM, LM_TABLES, LM_VOCABULARY
from corpusmill.nnlm.architecture import Architecture
from corpusmill.nnlm.forward import Forward
from corpusmill.nnlm.model import FeedForwardModel
from corpusmill.nnlm.settings import NnlmSettings
from corpusmill.nnlm.stages.examples import count_tokens, write_examples
from corpusmill.nnlm.stages.memory import require_room
from corpusmill.nnlm.stages.progress import progress_logged
from corpusmill.nnlm.stages.ranked_words import RankedWords, rank_words
from corpusmill.nnlm.stages.schedule import Schedule, batch_size_for
from corpusmill.nnlm.stages.training_state import History
from corpusmill.nnlm.tables import NNLM_VECTORS, NNLM_WEIGHTS, NNLM_WORDS
from corpusmill.nnlm.weights import make_last_rank_typical, write_weights
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import TableWriter, write_table
from corpusmill.text.settings import TextSettings
from corpusmill.text.tables import VOCABULARY, WORD_IDS
from corpusmill.text.vocabulary import Vocabulary

_EVEN_WEIGHT = 0.5
_ONLY_FOR_THE_MIXTURE = ("heldout", *(table.name for table in LM.values()))
_NOTHING_LEARNT = (
    "nnlm predicts held-out text no better than it did untrained, so mixing it in will hardly "
    "help. Give more text, or lower nnlm.learning_rate."
)


def run(context: StageContext, settings: Settings) -> Output:
    """Train, then weigh the mixture. Other smoothing or held-out text repeats only the latter."""
    key = context.key_without(*_ONLY_FOR_THE_MIXTURE)
    trained = context.step("train", partial(_train, context, settings), key)
    weight = _EVEN_WEIGHT
    if settings[LmSettings].heldout:
        vocabulary = Vocabulary(context.inputs[LM_VOCABULARY], settings[TextSettings])
        files = tuple(file for table in LM_TABLES for file in context.inputs[table].files)
        ngram = NgramModel(Tables(context.storage, files), vocabulary, context.stats["lm"])
        tables = Tables(context.storage, tuple(trained.files))
        neural = FeedForwardModel(tables, ngram.shape, trained.stats["network"])
        (weight,) = context.executor.map(partial(_fit_weight, settings, ngram), [neural])
    return replace(trained, stats=trained.stats | {"neural_weight": weight})


def _train(context: StageContext, settings: Settings) -> Output:
    executor, section = context.executor, settings[NnlmSettings]
    check_processes(executor, section.workers)
    known_words, vocabulary = context.inputs[LM_VOCABULARY], context.inputs[VOCABULARY]
    if not known_words.rows:
        raise InputError("nnlm has no word to learn. Give more text, or lower lm.min_counts.")
    shape = Shape(settings[NgramSettings].order, known_words.rows)
    architecture = Architecture(shape.order, shape.words + 2, section.dimensions, section.hidden)
    segments = segments_with(context.inputs, WORD_IDS)
    words, sentences = np.array(executor.map(count_tokens, segments)).T
    rank = partial(rank_words, context.scratch, architecture, int(sentences.sum()), known_words)
    (ranked,) = executor.map(rank, [vocabulary])
    batch_size = batch_size_for(section, int(words.sum() + sentences.sum()))
    require_room(context, architecture, ranked.band_shares, batch_size, section.workers)

    examples = write_examples(context, shape, ranked, segments, words + sentences, section.seed)
    schedule = Schedule(examples, section, batch_size)
    folder = context.checkpoint_folder(context.key_without(*_ONLY_FOR_THE_MIXTURE, "nnlm.epochs"))
    threads = section.threads or executor.cores_of_each(section.workers)
    fit = partial(_fit, architecture, schedule, ranked, known_words, folder, threads)
    with progress_logged(folder, schedule) as finish:
        files, history = run_torch(executor, fit, section.workers)
        finish(history)
    network = {
        "dimensions": section.dimensions,
        "hidden": section.hidden,
        "parameters": architecture.parameters,
        "unknown_words": vocabulary.rows - known_words.rows,
        "epochs": len(history.perplexities) / schedule.rounds_in_an_epoch,
        "heldout_perplexity": min(history.perplexities),
        "heldout_perplexities": history.perplexities,
    }
    has_learnt = min(history.perplexities) < history.untrained_perplexity
    return Output(files, {"network": network}, [] if has_learnt else [_NOTHING_LEARNT])


def _fit(
    architecture: Architecture,
    schedule: Schedule,
    ranked: RankedWords,
    known_words: StoredTable,
    checkpoints: Storage,
    threads: int,
) -> tuple[list[DataFile], History]:
    """Every process trains, and the first writes the tables."""
    from corpusmill.nnlm.stages.trainer import fit  # only here must PyTorch be installed

    storage, ids, counts = known_words.storage, ranked.ids.read(), ranked.counts.read()
    weights, history = fit(architecture, schedule, counts, checkpoints, threads)
    if weights is None:
        return [], history
    if not counts[-1]:
        make_last_rank_typical(architecture, weights, counts)
    files = write_table(storage, NNLM_WORDS, id=ids, count=counts)
    files += write_weights(storage, weights)
    files += _write_vectors(Forward(architecture, weights), ids, known_words)
    return files, history


def _write_vectors(forward: Forward, ids: Array, known_words: StoredTable) -> list[DataFile]:
    ranks = np.argsort(ids)[-known_words.rows :]  # markers have negative ids
    with TableWriter(known_words.storage, NNLM_VECTORS) as writer:
        for rows in known_words.batches(["word"]):
            own = ranks[writer.rows : writer.rows + len(rows)]
            writer.append(word=rows["word"], rank=own, vector=to_lists(forward.embed(own)))
    return writer.files


def _fit_weight(settings: Settings, ngram: NgramModel, neural: FeedForwardModel) -> float:
    """Fit the network's weight by EM, as an interpolation whose lower order is the n-grams."""
    parts = Mixture(ngram).scored(heldout_windows(settings, ngram))
    logs = np.hstack([[counted, neural.log10_probs(windows)] for windows, counted in parts])
    (_, weight), _ = fit_weights(10**logs, uniform=0)
    return weight


def _validate(settings: Settings, _: set[str]) -> None:
    if find_spec("torch") is None:
        raise InputError("the nnlm stage needs PyTorch. Install the extra: pip install '.[nnlm]'")
    if settings[NgramSettings].order < 2:
        raise InputError(
            "nnlm predicts a word from those before it. Set ngrams.order to 2 or more."
        )


def _also_depends_on(settings: Settings) -> Json:
    location = settings[LmSettings].heldout
    return {"heldout": [location, heldout_identity(settings)]} if location else {}


STAGE = Stage(
    name="nnlm",
    version=1,
    settings=(NgramSettings, NnlmSettings),
    ignores=("ngrams.min_count", "nnlm.threads"),
    validate=_validate,
    also_depends_on=_also_depends_on,
    reads=(LIVE, TOKENS, SENTENCES, VOCABULARY, WORD_IDS, *LM_TABLES),
    writes=(NNLM_WORDS, NNLM_WEIGHTS, NNLM_VECTORS),
    run=run,
    exact=False,
    runs="when named",  # it needs an extra, and minutes or hours
    also_sees=(LmSettings, InputSettings, TextSettings),
    shown_stats=("network", "neural_weight"),
    sample_settings={"nnlm.epochs": 1, "nnlm.workers": 1},
)
