"""Apply a model to every live document, and write those that are kept with its answers."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from corpusmill.arrays import contiguous, to_arrow, to_numpy
from corpusmill.classify.model import LinearModel
from corpusmill.classify.predicting import predicted_columns
from corpusmill.corpus.output import with_columns, write_documents
from corpusmill.corpus.segments import Segment, full_texts
from corpusmill.engine.executor import Executor
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage

_TAGGED_BYTES = 1 << 17
"""A token's row of features can take kilobytes."""


@dataclass(frozen=True)
class Wanted:
    format: str
    ids_only: bool
    keep: tuple[str, ...]
    drop: tuple[str, ...]
    min_probability: float

    def filters(self) -> dict[str, tuple[str, ...]]:
        """The labels of each option that is given. A document counts for the first it fails."""
        options = {"keep": self.keep, "drop": self.drop}
        return {option: labels for option, labels in options.items() if labels}


def apply_model(
    executor: Executor,
    scratch: Storage,
    model: LinearModel,
    segments: list[Segment],
    wanted: Wanted,
) -> tuple[dict[str, str], Json]:
    """The names in the output that files in `scratch` are to get, and a summary."""
    done = executor.map(partial(_apply, scratch, model, wanted), segments)
    names = {name: f"part-{at:05d}.{wanted.format}" for at, (name, _) in enumerate(done) if name}
    counts = sum((counts for _, counts in done), Counter[str]())
    summary: Json = {key: counts[key] for key in ("documents", "kept")}
    summary["dropped"] = {option: counts[option] for option in wanted.filters()}
    return names, summary


def _apply(
    scratch: Storage, model: LinearModel, wanted: Wanted, segment: Segment
) -> tuple[str | None, Counter[str]]:
    rows = pa.concat_tables(
        segment.live_documents(["id", "title", "text"] if wanted.ids_only else None)
    )
    if model.outputs.task == "tags":  # its offsets count in the body
        texts = contiguous(rows["text"])
        step = max(len(texts) * _TAGGED_BYTES // max(texts.nbytes, 1), 1)
    else:
        texts, step = full_texts(rows), max(len(rows), 1)
    parts = [
        pa.table(predicted_columns(model, texts[at : at + step]))
        for at in range(0, len(texts), step)
    ]
    if not parts:
        return None, Counter()
    added, kept = pa.concat_tables(parts), np.ones(len(rows), bool)
    counts = Counter(documents=len(rows))
    for option, labels in wanted.filters().items():
        each = [to_numpy(contiguous(added["probabilities"]).field(label)) for label in labels]
        chance = np.sum(each, axis=0) if model.outputs.exclusive else np.max(each, axis=0)
        passes = (chance >= wanted.min_probability) == (option == "keep")
        counts[option] = int((kept & ~passes).sum())
        kept &= passes
    counts["kept"] = int(kept.sum())
    own = rows.select(["id"]) if wanted.ids_only else rows
    rows = with_columns(own, dict(zip(added.column_names, added.columns, strict=True)))
    name = (
        write_documents(scratch, wanted.format, rows.filter(to_arrow(kept))) if kept.any() else None
    )
    return name, counts
