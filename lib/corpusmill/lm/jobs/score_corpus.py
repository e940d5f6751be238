"""Score a corpus, and write the documents that are kept with their figures."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from corpusmill.arrays import to_arrow
from corpusmill.corpus.output import with_columns, write_documents
from corpusmill.corpus.segments import Segment
from corpusmill.engine.executor import Executor
from corpusmill.lm.jobs.score_segments import Scored, fits_a_task, score_segments
from corpusmill.lm.model import STUPID_BACKOFF, NgramModel
from corpusmill.lm.selection import PARTS, Figures, Selection, bins, last_bins, perplexity_at
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage


@dataclass(frozen=True)
class Wanted:
    selection: Selection
    format: str
    scores_only: bool
    join: bool
    """Even if the model fits a task."""


def filter_corpus(
    executor: Executor, scratch: Storage, model: NgramModel, segments: list[Segment], wanted: Wanted
) -> tuple[dict[str, str], Json]:
    """The names in the output that files in `scratch` are to get, and a summary."""
    join = wanted.join or not fits_a_task(model, executor)
    scored = score_segments(executor, scratch, model, segments, join)
    cuts = []
    if wanted.selection.split:
        histograms = executor.map(partial(_histogram, wanted.selection), executor.deal(scored))
        cuts = last_bins(sum(histograms, Counter[float]()))
    is_score = model.metadata["smoothing"] == STUPID_BACKOFF
    names, counts = dict[str, str](), Counter[str]()
    for number, (files, part) in enumerate(
        executor.map(partial(_write, scratch, wanted, cuts, is_score), scored)
    ):
        counts.update(part)
        names |= {name: f"{folder}part-{number:05d}.{wanted.format}" for folder, name in files}
    summary: Json = {name: counts[name] for name in ("documents", "kept", "tokens", "oov", "empty")}
    if not is_score:
        summary["zero_probability"] = counts["zero_probability"]
    summary["dropped"] = {name: counts[name] for name in vars(wanted.selection) if name in counts}
    if cuts:
        bounds = [*map(perplexity_at, cuts), None]
        summary["parts"] = {
            part: {"documents": counts[part], "below": bound}
            for part, bound in zip(PARTS, bounds, strict=True)
        }
    return names, summary | {"joined": join}


def _histogram(selection: Selection, share: list[Scored]) -> Counter[float]:
    documents = Counter[float]()
    for figures in map(Scored.figures, share):
        documents.update(bins(figures)[selection.kept(figures)[0]].tolist())
    return documents


def _columns(figures: Figures, is_score: bool) -> dict[str, pa.Array]:
    logs = figures.log10_perplexity()
    own = {
        "log10_prob": np.where(np.isnan(logs), np.nan, figures.log10_sum),
        "perplexity": 10**logs,
    }
    return {
        name: pa.array(values, mask=np.isnan(values))
        for name, values in {
            "tokens": figures.tokens,
            "oov_rate": np.where(figures.words > 0, figures.oov_rate, np.nan),
            "repeated": figures.repeated,
            "symbol_rate": figures.symbol_rate,
            **({"log10_score": figures.log10_sum} if is_score else own),
        }.items()
    }


def _write(
    scratch: Storage, wanted: Wanted, cuts: list[float], is_score: bool, scored: Scored
) -> tuple[list[tuple[str, str]], Counter[str]]:
    figures = scored.figures()
    kept, counts = wanted.selection.kept(figures)
    documents = pa.concat_tables(
        scored.segment.live_documents(["id"] if wanted.scores_only else None)
    )
    rows, parts = with_columns(documents, _columns(figures, is_score)), {"": kept}
    if cuts:
        places = np.searchsorted(cuts, bins(figures))
        parts = {f"{part}/": kept & (places == place) for place, part in enumerate(PARTS)}
    sums = {
        "documents": np.ones_like(kept),
        "kept": kept,
        "tokens": figures.tokens,
        "oov": figures.oov,
        "empty": figures.words == 0,
        "zero_probability": figures.zeros > 0,
        **{folder.rstrip("/"): members for folder, members in parts.items()},
    }
    counts.update({name: int(values.sum()) for name, values in sums.items()})
    return [
        (folder, write_documents(scratch, wanted.format, rows.filter(to_arrow(members))))
        for folder, members in parts.items()
        if members.any()
    ], counts
