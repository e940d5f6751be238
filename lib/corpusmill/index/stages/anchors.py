"""Index the text of links under the documents that they point to.

Documents go by a number that runs through the rows of all segments. Term and document together
are the key of the shuffle, so neither a common word nor a popular page gathers in one place.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, contiguous, offsets_of, to_arrow, to_numpy
from corpusmill.corpus.join import known, look_up
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import (
    ALIASES,
    DOCUMENTS,
    LINK_ANCHORS,
    LINK_NAMES,
    LINKS,
    LIVE,
)
from corpusmill.engine.relation import Source, by_key, keyed
from corpusmill.engine.scatter import ABSENT, Target, addressed, scatter
from corpusmill.engine.scratch import ScratchRows, save
from corpusmill.engine.shuffle import KeyRange
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.document_languages import LANGUAGE_NUMBERS, numbers_from_documents
from corpusmill.index.settings import IndexSettings
from corpusmill.index.tables import ANCHOR_LENGTHS, ANCHOR_POSTINGS
from corpusmill.index.term_codes import codes_by_language, term_codes
from corpusmill.index.word_lists import configured_word_lists
from corpusmill.ingest.link_ends import link_ends, live_ids
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.keys import KeyLayout
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Invariant, Stage
from corpusmill.store.manifest import Output, files_of, total_of
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.writer import TableWriter, write_table
from corpusmill.text.settings import TextSettings
from corpusmill.text.tokenizer import Tokenizer
from corpusmill.text.words import tokenizer_versions

_NO_TEXT = "no link to another document has anchor text, so the anchors stage found nothing"


@dataclass(frozen=True)
class _DocBases:
    """`firsts` holds the number of each segment's first row, and last the count of all rows."""

    segments: list[str]
    firsts: Array

    def segment_and_row(self, documents: Array) -> tuple[Array, Array]:
        segments = np.searchsorted(self.firsts, documents, "right") - 1
        return segments, documents - self.firsts[segments]


def run(context: StageContext, settings: Settings) -> Output:
    segments = segments_with(context.inputs, DOCUMENTS)
    targets = [Target(segment.name, segment[DOCUMENTS].rows) for segment in segments]
    numbers = _DocBases([t.name for t in targets], offsets_of(np.array([t.rows for t in targets])))
    counted = []
    if context.inputs[LINK_ANCHORS].rows:
        documents = [
            Source(partial(_documents, first, segment), segment[DOCUMENTS].rows)
            for first, segment in zip(numbers.firsts.tolist(), segments, strict=False)
        ]
        text, index = settings[TextSettings], settings[IndexSettings]
        analyzer = Analyzer.with_lists(text, index, context.stage_config)
        count = partial(_count, context.scratch, analyzer, int(numbers.firsts[-1]))
        sources = documents + link_ends(context, segments)
        counted = [rows for rows in look_up(context, sources, segments, LINK_NAMES, count) if rows]
    if not counted:
        return Output([], {"length": 0}, [_NO_TEXT])

    storage = context.storage
    postings = by_key(context, keyed(counted, Rows), partial(_write_postings, storage, numbers))
    write = partial(_write_lengths, storage)
    lengths, _ = scatter(context.executor, partial(_lengths, numbers), counted, targets, write, 1)
    return Output(files_of([*postings, *lengths]), {"length": total_of(lengths, "length")})


def _documents(first: int, segment: Segment) -> Iterator[Rows]:
    """A document's number comes with its language, by which the text of its links is analyzed."""
    rows = np.flatnonzero(segment.live())
    values = (first + rows) * LANGUAGE_NUMBERS + numbers_from_documents(segment)[rows]
    yield known(live_ids(segment), values).sorted()


def _count(
    scratch: Storage, analyzer: Analyzer, documents: int, segment: Segment, document_of: Array
) -> ScratchRows | None:
    batches = _anchors(segment, document_of)
    return save(scratch, (_postings(analyzer, documents, *batch).table for batch in batches))


def _anchors(segment: Segment, document_of: Array) -> Iterator[tuple[pa.Array, Array]]:
    """Text and target of the links in force that lead to another document, in batches."""
    if not segment[LINK_ANCHORS].rows:
        return
    row, source, target = map(to_numpy, segment[LINKS].read().columns)
    source, target = document_of[source], document_of[target]
    kept = segment.linking()[row] & (target != ABSENT) & (target != source)
    start = 0
    for rows in segment[LINK_ANCHORS].batches():
        at = np.flatnonzero(kept[start : start + len(rows)])
        if len(at):
            yield contiguous(take(rows["anchor"], at)), target[start + at]
        start += len(rows)


def _postings(analyzer: Analyzer, documents: int, texts: pa.Array, targets: Array) -> Rows:
    tokenizer = Tokenizer(analyzer.text)
    tokens = tokenizer.tokenize(texts)
    targets, languages = np.divmod(targets[tokens.sentence_texts], LANGUAGE_NUMBERS)
    words, codes = codes_by_language(
        analyzer, tokenizer.dictionary.strings(), tokens.codes, languages, tokens.sentence_lengths
    )
    numbered = term_codes(words, with_keys=False)
    terms, stop, term = numbered.terms, numbered.stop, numbered.term_of_code[codes]
    document = np.repeat(targets, tokens.sentence_lengths)
    layout = KeyLayout.of(len(terms), documents)
    counts = Counts.of(layout.pack([term[term >= 0], document[term >= 0]]))
    term, document = layout.unpack(counts.rows, 0), layout.unpack(counts.rows, 1)

    # A term may hold any byte. With zeros escaped, keys sort as term, stop and document do.
    endings = pc.if_else(to_arrow(stop), "\0\0s", "\0\0")
    escaped = pc.binary_join_element_wise(pc.replace_substring(terms, "\0", "\0\1"), endings, "")
    digits = pc.utf8_lpad(to_arrow(document).cast(pa.string()), len(str(documents)), "0")
    return Rows.presorted(
        pc.binary_join_element_wise(take(escaped, term), digits, ""),
        term=take(terms, term),
        stop=stop[term],
        document=document,
        tf=counts.counts,
    )


def _write_postings(storage: Storage, numbers: _DocBases, arrived: KeyRange[Rows]) -> Output:
    names = pa.array(numbers.segments, pa.string())
    with TableWriter(storage, ANCHOR_POSTINGS) as writer:
        for rows in arrived.chunks:
            firsts = np.flatnonzero(rows.key_starts())
            segment, row = numbers.segment_and_row(rows["document"][firsts])
            writer.append(
                term=take(rows.table["term"], firsts),
                stop=rows["stop"][firsts],
                segment=take(names, segment),
                row=row,
                tf=_capped(np.add.reduceat(rows["tf"], firsts)),
            )
    return Output(writer.files)


def _lengths(numbers: _DocBases, counted: ScratchRows) -> Iterator[Counts]:
    """A lone value is the count of its block, so the shuffle sums those of one document."""
    for rows in map(Rows, counted.batches()):
        documents, which = np.unique(rows["document"], return_inverse=True)
        lengths = np.bincount(which, rows["tf"] * ~rows["stop"]).astype(np.int64)
        yield addressed(*numbers.segment_and_row(documents), lengths)


def _write_lengths(storage: Storage, segment: str, values: Array) -> Output:
    if (values == ABSENT).all():
        return Output([], {"length": 0})
    lengths = _capped(np.maximum(values[:, 0], 0))
    rows = np.arange(len(lengths))
    files = write_table(storage, ANCHOR_LENGTHS, segment, row=rows, length=lengths)
    return Output(files, {"length": int(lengths.sum())})


def _capped(counts: Array) -> Array:
    """A count beyond 32 bits must not wrap round to a negative one."""
    return np.minimum(counts, np.iinfo(np.int32).max)


def _also_depends_on(settings: Settings) -> Json:
    versions = {"unicode": unicodedata.unidata_version} | tokenizer_versions(settings[TextSettings])
    return configured_word_lists(settings) | versions


def _check(snapshot: Snapshot) -> Iterator[Invariant]:
    tables = snapshot.tables("anchors")
    occurrences = 0
    length = snapshot.manifest("anchors").output.stats["length"]
    for rows in tables[ANCHOR_POSTINGS].batches(["stop", "tf"], groups_at_once=64):
        occurrences += int(to_numpy(rows["tf"])[~to_numpy(rows["stop"])].sum())
    yield Invariant("the tf and the length of anchor text", occurrences, length)
    yield Invariant("anchor lengths and their total", tables[ANCHOR_LENGTHS].sum("length"), length)


STAGE = Stage(
    name="anchors",
    version=1,
    settings=(TextSettings, IndexSettings),
    libraries=("PyStemmer", "unicode-segmentation-rs"),
    also_depends_on=_also_depends_on,
    reads=(DOCUMENTS, LIVE, ALIASES, LINKS, LINK_NAMES, LINK_ANCHORS),
    writes=(ANCHOR_POSTINGS, ANCHOR_LENGTHS),
    run=run,
    needs=("documents", "links"),
    checks=_check,
)
