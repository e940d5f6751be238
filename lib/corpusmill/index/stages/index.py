"""Invert each segment on its own, so that the postings of a common word never meet in one task."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, contiguous, to_arrow
from corpusmill.corpus.segments import Segment, on_tables, segments_with
from corpusmill.corpus.tables import DICTIONARY, DOCUMENTS, SENTENCES, TOKENS
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.document_languages import numbers_from_documents
from corpusmill.index.invert import invert
from corpusmill.index.posting_sums import document_sizes, term_frequencies
from corpusmill.index.settings import IndexSettings
from corpusmill.index.tables import LENGTHS, POSITIONS, POSTINGS, TERMS
from corpusmill.index.term_codes import TermCoder, TermCodes, codes_by_language
from corpusmill.index.word_lists import configured_word_lists
from corpusmill.ingest.settings import InputSettings
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Invariant, Stage
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table import Table
from corpusmill.store.writer import write_table
from corpusmill.text.settings import TextSettings


def run(context: StageContext, settings: Settings) -> Output:
    segments = segments_with(context.inputs, DOCUMENTS)
    return Output(files_of(context.map_segments(_work(settings, context.stage_config), segments)))


def _work(settings: Settings, config: Json) -> Callable[[Segment], Output]:
    analyzer = Analyzer.with_lists(settings[TextSettings], settings[IndexSettings], config)
    fields = 2 + len(settings[InputSettings].zones)
    return partial(_index, analyzer, TermCoder(with_keys=True), fields)


def _index(analyzer: Analyzer, coder: TermCoder, fields: int, segment: Segment) -> Output:
    count = segment[DOCUMENTS].rows
    row, field, length = segment.sentences()
    tokens_per_text = np.bincount(row * fields + field, length, count * fields).astype(np.int64)
    languages = numbers_from_documents(segment)
    tokens_per_row = tokens_per_text.reshape(count, fields).sum(axis=1)
    codes, numbered = _coded(analyzer, coder, segment, languages, tokens_per_row)
    terms, stop, keys = numbered.terms, numbered.stop, (numbered.key_offsets, numbered.keys)

    postings, cf, texts, tf, positions = invert(
        codes, numbered.term_of_code, *keys, len(terms), tokens_per_text
    )
    del codes  # the memory of a task peaks below
    rows = texts // fields
    df, _ = term_frequencies(postings, rows, tf, np.ones(count, np.int32))
    text_lengths, max_tf = document_sizes(postings, stop, texts, rows, tf, count, fields)
    lengths = text_lengths.reshape(count, fields).sum(axis=1, dtype=np.int32)
    offsets = to_arrow(np.arange(count + 1, dtype=np.int32) * fields)
    by_field = pa.ListArray.from_arrays(offsets, to_arrow(text_lengths))
    analyzed_as = languages if analyzer.index.by_language else pa.nulls(count, pa.int32())

    written: dict[Table, list[object]] = {
        TERMS: [terms, stop, postings, df, cf],
        POSTINGS: [rows, texts - rows * fields, tf],
        POSITIONS: [positions],
        LENGTHS: [np.arange(count), lengths, max_tf, by_field, analyzed_as],
    }
    files = []
    for table, columns in written.items():
        named = dict(zip(table.schema.names, columns, strict=True))
        files += write_table(segment.tables.storage, table, segment.name, **named)
    return Output(files)


def _coded(
    analyzer: Analyzer, coder: TermCoder, segment: Segment, languages: Array, tokens_per_row: Array
) -> tuple[Array, TermCodes]:
    """The segment's tokens as codes, and the term and the keys of each code."""
    dictionary = contiguous(segment[DICTIONARY].read(["word"])[0])
    words, codes = codes_by_language(
        analyzer, dictionary, segment[TOKENS].array("code"), languages, tokens_per_row
    )
    return codes, coder.codes(words)


def _also_depends_on(settings: Settings) -> Json:
    return configured_word_lists(settings) | {"zones": settings[InputSettings].zones}


def _check(snapshot: Snapshot) -> Iterator[Invariant]:
    tables = snapshot.tables("index")
    postings = tables[POSTINGS]
    yield Invariant("postings of terms and postings", tables[TERMS].sum("postings"), postings.rows)
    yield Invariant("tf and positions", postings.sum("tf"), tables[POSITIONS].rows)


STAGE = Stage(
    name="index",
    version=2,
    settings=(IndexSettings,),
    libraries=("PyStemmer",),
    also_depends_on=_also_depends_on,
    reads=(DOCUMENTS, DICTIONARY, TOKENS, SENTENCES),
    writes=(TERMS, POSTINGS, POSITIONS, LENGTHS),
    run=run,
    segment_work=on_tables(_work),
    runs="by default",
    shares_slots=True,
    also_sees=(TextSettings, InputSettings),
    checks=_check,
    incremental=True,
)
