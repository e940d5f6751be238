"""The job that scores a corpus, and writes the documents that are kept with their scores."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from corpusmill.arrays import to_arrow
from corpusmill.corpus.fields.catalog import Field, fields_of
from corpusmill.corpus.kept import kept_tables
from corpusmill.corpus.output import documents_to_write, with_columns, write_documents
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.ingest.job_input import JobInput
from corpusmill.lm import document_filter
from corpusmill.lm.document_filter import PARTS, DocumentScores, FilterOptions, Selection
from corpusmill.lm.jobs.backoff_model import stupid_backoff_model
from corpusmill.lm.mixture import Mixture
from corpusmill.lm.model import NgramModel
from corpusmill.lm.score_segments import needs_join, read_scores, score_segments
from corpusmill.lm.stupid_backoff import StoredCounts
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.job import Job
from corpusmill.store.manifest import Output, content_fingerprint
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.text.settings import TextSettings

log = logging.getLogger("corpusmill")


@dataclass(frozen=True)
class Scorer:
    """A model, or a root's counts, which give a stupid-backoff score in place of a probability."""

    ngrams: NgramModel | StoredCounts
    make_model: Callable[[StageContext], Mixture]
    config: Json
    """What the scores depend on besides the n-grams."""
    is_stupid_backoff: bool

    @classmethod
    def of_model(cls, model: Mixture) -> "Scorer":
        config = {"neural": [model.neural.fingerprint, model.neural_weight]} if model.neural else {}
        return cls(model.ngram, lambda _: model, config, is_stupid_backoff=False)

    @classmethod
    def of_counts(cls, counts: StoredCounts) -> "Scorer":
        def make_model(context: StageContext) -> Mixture:
            return Mixture(stupid_backoff_model(context, counts))

        return cls(counts, make_model, {}, is_stupid_backoff=True)


def scoring_job(scorer: Scorer, documents: JobInput, options: FilterOptions) -> Job[Json]:
    ngrams, is_stupid_backoff = scorer.ngrams, scorer.is_stupid_backoff
    text = ngrams.vocabulary.text

    def run(context: StageContext) -> Json:
        executor, work = context.executor, context.storage
        snapshot = documents.read(executor)
        segments = _segments(snapshot, text)
        model = scorer.make_model(context)
        log.info("scoring %d segments", len(segments))
        scores, join = score_segments(context, model, segments), needs_join(model, executor)
        cuts = []
        if options.selection.split:
            count = partial(_histogram, work, options.selection)
            histograms = executor.map(count, executor.deal(scores))
            cuts = document_filter.last_bins(sum(histograms, Counter[float]()))
        fields = fields_of(snapshot)
        config = context.cache_key | asdict(options) | {"cuts": cuts, "fields": repr(fields)}
        keys = context.segment_keys(segments, config)
        write = partial(_write, work, options, fields, cuts, is_stupid_backoff)
        outputs = context.make_parts(write, list(zip(segments, scores, strict=True)), keys)
        summary = _summary(outputs, options.selection, cuts, is_stupid_backoff)
        delivered = documents.deliver(context, outputs, options.output_format)
        return delivered | summary | {"joined": join}

    fingerprint = content_fingerprint([*ngrams.tables.files, *ngrams.vocabulary.stored.files])
    config = documents.config | {"model": fingerprint, "text": asdict(text)} | scorer.config
    reads = [ngrams.tables.storage, *documents.roots]
    return Job(name="score", work=documents.work, config=config, run=run, reads=reads)


def _segments(snapshot: Snapshot, text: TextSettings) -> list[Segment]:
    """The segments come with their tokens if those are current and are the model's own."""
    stages = ["ingest"]
    is_current = "tokenize" in snapshot.stages and "tokenize" not in snapshot.behind
    if is_current and TextSettings(**snapshot.section("text", "tokenize")) == text:
        stages.append("tokenize")
    return segments_with(kept_tables(snapshot, *stages), DOCUMENTS)


def _summary(
    outputs: list[Output], selection: Selection, cuts: list[float], is_stupid_backoff: bool
) -> Json:
    counts = Counter[str]()
    for output in outputs:
        counts.update(output.stats)
    summary: Json = {name: counts[name] for name in ("documents", "kept", "tokens", "oov", "empty")}
    if not is_stupid_backoff:
        summary["zero_probability"] = counts["zero_probability"]
    summary["dropped"] = {name: counts[name] for name in vars(selection) if name in counts}
    if cuts:
        bounds = [*map(document_filter.perplexity_at, cuts), None]
        summary["parts"] = {
            part: {"documents": counts[part], "below": bound}
            for part, bound in zip(PARTS, bounds, strict=True)
        }
    return summary


def _histogram(work: Storage, selection: Selection, parts: list[Output]) -> Counter[float]:
    documents = Counter[float]()
    for part in parts:
        scores = read_scores(work, part)
        kept, _ = selection.kept(scores)
        documents.update(document_filter.perplexity_bins(scores)[kept].tolist())
    return documents


def _columns(scores: DocumentScores, is_stupid_backoff: bool) -> dict[str, pa.Array]:
    columns = {
        "tokens": scores.tokens,
        "oov_rate": np.where(scores.words > 0, scores.oov_rate, np.nan),
        "repeated": scores.repeated,
        "symbol_rate": scores.symbol_rate,
    }
    if is_stupid_backoff:
        columns["log10_score"] = scores.log10_sum
    else:
        logs = scores.log10_perplexity()
        columns["log10_prob"] = np.where(np.isnan(logs), np.nan, scores.log10_sum)
        columns["perplexity"] = 10**logs
    return {name: pa.array(values, mask=np.isnan(values)) for name, values in columns.items()}


def _write(
    work: Storage,
    options: FilterOptions,
    fields: list[Field],
    cuts: list[float],
    is_stupid_backoff: bool,
    scored: tuple[Segment, Output],
) -> Output:
    segment, part = scored
    scores = read_scores(work, part)
    kept, dropped = options.selection.kept(scores)
    if options.scores_only:
        documents = pa.concat_tables(segment.live_documents(["id"]))
    else:
        documents = documents_to_write(segment, fields, options.output_format)
    rows = with_columns(documents, _columns(scores, is_stupid_backoff))
    folders = {"": kept}
    if cuts:
        places = np.searchsorted(cuts, document_filter.perplexity_bins(scores))
        folders = {name: kept & (places == place) for place, name in enumerate(PARTS)}
    sums = {
        "documents": np.ones_like(kept),
        "kept": kept,
        "tokens": scores.tokens,
        "oov": scores.oov,
        "empty": scores.words == 0,
        "zero_probability": scores.zeros > 0,
        **folders,
    }
    files = [
        write_documents(work, options.output_format, rows.filter(to_arrow(members)), folder)
        for folder, members in folders.items()
        if members.any()
    ]
    return Output(files, {**dropped, **{name: int(values.sum()) for name, values in sums.items()}})
