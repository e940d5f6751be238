"""Measure each segment once, whatever the filters are. Reads documents; writes signals, lines."""

import unicodedata
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from corpusmill.arrays import run_starts, string_buffers, to_numpy
from corpusmill.corpus.fields.reader import documents_in
from corpusmill.corpus.segments import Segment, on_tables, segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.curation.signals import measure
from corpusmill.curation.tables import LANGUAGE_COLUMNS, LINES, SIGNALS
from corpusmill.graph.host_names import document_hosts
from corpusmill.ingest.language_detection import detect_language
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Invariant, Stage
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.writer import TableWriter
from corpusmill.text.settings import TextSettings
from corpusmill.text.words import tokenizer_versions

_COLUMNS = ["row", "id", "url", "title", "text", "language", "language_score"]
_BATCH_BYTES = 12 << 20
"""A larger batch has fewer distinct chunks for its size, and takes more memory."""
_LINE_BYTES = 20
"""What a line counts for in a batch, beside its text."""


def run(context: StageContext, settings: Settings) -> Output:
    segments = segments_with(context.inputs, DOCUMENTS)
    return Output(files_of(context.map_segments(_work(settings, context.stage_config), segments)))


def _work(settings: Settings, _: Json) -> Callable[[Segment], Output]:
    return partial(_measure, settings[TextSettings])


def _measure(settings: TextSettings, segment: Segment) -> Output:
    storage = segment.tables.storage
    with (
        TableWriter(storage, SIGNALS, segment.name) as signals,
        TableWriter(storage, LINES, segment.name) as lines,
    ):
        for rows in _batches(documents_in(segment.tables, []).read(_COLUMNS).combine_chunks()):
            of_texts, of_lines = measure(rows["text"], settings)
            hosts = document_hosts(rows["id"], rows["url"])
            signals.append(row=rows["row"], host=hosts, **_languages(rows), **of_texts)
            lines.append(**of_lines | {"row": to_numpy(rows["row"])[of_lines["row"]]})
    return Output([*signals.files, *lines.files])


def _batches(rows: pa.Table) -> Iterator[pa.Table]:
    data, offsets = string_buffers(rows["text"])
    lines = np.flatnonzero(data == ord("\n")).searchsorted(offsets[:-1]) + np.arange(len(rows))
    firsts = np.flatnonzero(run_starts((offsets[:-1] + _LINE_BYTES * lines) // _BATCH_BYTES))
    return map(rows.slice, firsts, np.diff(firsts, append=len(rows)))


def _languages(rows: pa.Table) -> dict[str, object]:
    """Detect a language where format 1 stored none, or the rules for English would apply."""
    if not rows["language"].null_count:
        return {name: rows[name] for name in LANGUAGE_COLUMNS}
    found = [
        (row["language"], row["language_score"])
        if row["language"]
        else detect_language(row["text"], row["title"])
        for row in rows.to_pylist()
    ]
    return {"language": [each[0] for each in found], "language_score": [each[1] for each in found]}


def _also_depends_on(settings: Settings) -> Json:
    return {"unicode": unicodedata.unidata_version} | tokenizer_versions(settings[TextSettings])


def _check(snapshot: Snapshot) -> Iterator[Invariant]:
    tables = snapshot.tables("signals", "ingest")
    yield Invariant("rows of signals and documents", tables[SIGNALS].rows, tables[DOCUMENTS].rows)
    tokens = tables[SIGNALS].sum("tokens"), tables[LINES].sum("tokens")
    yield Invariant("tokens of documents and of their lines", *tokens)


STAGE = Stage(
    name="signals",
    version=1,
    settings=(TextSettings,),
    ignores=("text.sentences",),
    libraries=("icu4py", "regex", "unicode-segmentation-rs"),
    also_depends_on=_also_depends_on,
    reads=(DOCUMENTS,),
    writes=(SIGNALS, LINES),
    run=run,
    segment_work=on_tables(_work),
    needs=("documents",),
    checks=_check,
    incremental=True,
)
