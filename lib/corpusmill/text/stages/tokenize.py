"""Tokenize each segment once, unstemmed. Reads documents; writes dictionary, tokens, sentences."""

import unicodedata
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from corpusmill.arrays import contiguous
from corpusmill.corpus.fields.catalog import text_field
from corpusmill.corpus.fields.reader import documents_in
from corpusmill.corpus.segments import Segment, on_tables, segments_with
from corpusmill.corpus.tables import BODY, DICTIONARY, DOCUMENTS, SENTENCES, TOKENS, column_of
from corpusmill.ingest.settings import InputSettings
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Invariant, Stage
from corpusmill.store.manifest import Output, files_of, total_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.writer import TableWriter, write_table
from corpusmill.text.scan import recode
from corpusmill.text.settings import TextSettings
from corpusmill.text.tokenizer import BATCH_BYTES, Tokenizer
from corpusmill.text.words import tokenizer_versions

_SENTENCE_ENDS = tuple(mark + closer for mark in ".!?。" for closer in ("", *"\"')”"))


def run(context: StageContext, settings: Settings) -> Output:
    segments = segments_with(context.inputs, DOCUMENTS)
    parts = context.map_segments(_work(settings, context.stage_config), segments)
    stats = {"tokens": total_of(parts, "tokens"), "sentences": total_of(parts, "sentences")}
    warnings = []
    looks_like_lines = 2 * total_of(parts, "looks_like_lines") > len(parts)
    if looks_like_lines and settings[TextSettings].sentences == "auto":
        warnings.append(
            "the text looks like one sentence a line, without punctuation, and a single line break "
            "ends no sentence. If it should, set text.sentences=lines."
        )
    return Output(files_of(parts), stats, warnings)


def _work(settings: Settings, _: Json) -> Callable[[Segment], Output]:
    return partial(_tokenize, settings[TextSettings], settings[InputSettings].zones)


def _tokenize(settings: TextSettings, zones: list[str], segment: Segment) -> Output:
    columns = ["text", "title", *map(column_of, zones)]
    documents = documents_in(segment.tables, list(map(text_field, zones)))
    storage = segment.tables.storage
    tokenizer = Tokenizer(settings)
    batches, titles, texts_done = [], [], 0
    with TableWriter(storage, SENTENCES, segment.name) as sentences:
        for texts in _texts(documents, columns):
            batch = tokenizer.tokenize(texts)
            row, field = np.divmod(batch.sentence_texts + texts_done, len(columns))
            sentences.append(row=row, field=field, length=batch.sentence_lengths)
            batches.append(batch.codes)
            titles.append(batch.codes[np.repeat(field != BODY, batch.sentence_lengths)])
            texts_done += len(texts)

    # Codes in byte order let later stages sort by code and get the order of global ids.
    words, ranks = tokenizer.dictionary.in_byte_order()
    codes = np.concatenate(batches)
    counts = recode(codes, ranks)
    counts -= np.bincount(ranks[np.concatenate(titles)], minlength=len(words))
    files = [
        *write_table(storage, DICTIONARY, segment.name, word=words, body_count=counts),
        *write_table(storage, TOKENS, segment.name, code=codes),
        *sentences.files,
    ]
    stats = {"tokens": len(codes), "sentences": sentences.rows}
    return Output(files, {**stats, "looks_like_lines": _looks_like_lines(texts[:: len(columns)])})


def _texts(documents: StoredTable, columns: list[str]) -> Iterator[pa.Array]:
    """Every field of every row, in that order, in batches that stay in the CPU's cache."""
    for rows in documents.batches(list(dict.fromkeys(columns))):
        by_field = pa.concat_arrays([contiguous(rows[name].fill_null("")) for name in columns])
        by_row = np.arange(len(by_field)).reshape(len(columns), -1).T
        for some in np.array_split(by_row, min(by_field.nbytes // BATCH_BYTES + 1, len(rows))):
            yield take(by_field, some.ravel())


def _looks_like_lines(texts: pa.Array) -> bool:
    """Several lines to a document, and hardly any that `auto` would end a sentence at."""
    bodies = [text[:20_000].strip() for text in texts[:20].to_pylist()]
    broken = [line.rstrip(" \t\r") for body in bodies for line in body.split("\n")[:-1]]
    closed = sum(not line or line.endswith(_SENTENCE_ENDS) for line in broken)
    return len(broken) >= 2 * len(bodies) and closed <= len(broken) // 20


def _also_depends_on(settings: Settings) -> Json:
    own = {"unicode": unicodedata.unidata_version, "zones": settings[InputSettings].zones}
    return own | tokenizer_versions(settings[TextSettings])


def _check(snapshot: Snapshot) -> Iterator[Invariant]:
    tables = snapshot.tables("tokenize")
    lengths = tables[SENTENCES].sum("length")
    yield Invariant("sentence lengths and tokens", lengths, tables[TOKENS].rows)


STAGE = Stage(
    name="tokenize",
    version=1,
    settings=(TextSettings,),
    libraries=("unicode-segmentation-rs",),
    also_depends_on=_also_depends_on,
    reads=(DOCUMENTS,),
    writes=(DICTIONARY, TOKENS, SENTENCES),
    run=run,
    segment_work=on_tables(_work),
    runs="by default",
    shares_slots=True,
    needs=("documents",),
    also_sees=(InputSettings,),
    checks=_check,
    incremental=True,
)
