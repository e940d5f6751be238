"""Index what names a page beside its text: the links to it, its headings and its address.

Documents go by a number that runs through the rows of all segments.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, offsets_of, to_numpy
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import ALIASES, DOCUMENTS, LINK_ANCHORS, LINK_NAMES, LINKS, LIVE
from corpusmill.engine.relation import by_key, keyed
from corpusmill.engine.scatter import ABSENT, Target, addressed, scatter
from corpusmill.engine.scratch import ScratchRows, save
from corpusmill.engine.shuffle import KeyRange
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.settings import IndexSettings
from corpusmill.index.stages.anchor_texts import anchor_texts, targets_in
from corpusmill.index.stages.short_texts import COUNTS, Inverter
from corpusmill.index.tables import ANCHOR_LENGTHS, ANCHOR_POSTINGS, WEB_PAGES, WEB_POSTINGS
from corpusmill.index.url_words import addresses, is_entry_page, url_texts
from corpusmill.index.word_lists import configured_word_lists
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Invariant, Stage
from corpusmill.store.manifest import Output, files_of, total_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.writer import TableWriter, write_table
from corpusmill.text.settings import TextSettings
from corpusmill.text.words import tokenizer_versions

_NO_TEXT = "no link to another document has anchor text"
_ONE_VOTE = 1 << 10
"""Votes are summed as integers, so that their order does not matter."""
_OWN_FIELDS = ("headings", "url")
_ROWS_AT_ONCE = 1 << 15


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
    numbers = _DocBases([s.name for s in segments], offsets_of(np.array([t.rows for t in targets])))
    text, index = settings[TextSettings], settings[IndexSettings]
    analyzer = Analyzer.with_lists(text, index, context.stage_config)
    inverter = Inverter(analyzer, int(numbers.firsts[-1]))
    executor, storage, scratch = context.executor, context.storage, context.scratch

    texts = anchor_texts(context, segments, numbers.firsts)
    inverted = executor.map(partial(_invert_anchors, scratch, inverter), texts)
    of_links = [rows for rows in inverted if rows]
    numbered = list(zip(numbers.firsts.tolist(), segments, strict=False))
    own = executor.map(partial(_invert_own_fields, scratch, inverter), numbered)
    outputs = [pages for pages, _ in own]
    stats = {name: total_of(outputs, name) for name in _OWN_FIELDS} | {"length": 0}

    if counted := of_links + [rows for _, rows in own if rows]:
        outputs += by_key(context, keyed(counted, Rows), partial(_write_postings, storage, numbers))
    if of_links:
        write = partial(_write_lengths, storage)
        lengths, _ = scatter(executor, partial(_lengths, numbers), of_links, targets, write, 1)
        outputs += lengths
        stats["length"] = total_of(lengths, "length")
    lacks_text = context.inputs[LINKS].rows and not of_links
    return Output(files_of(outputs), stats, [_NO_TEXT] if lacks_text else [])


def _invert_anchors(scratch: Storage, inverter: Inverter, texts: ScratchRows) -> ScratchRows | None:
    def invert(rows: pa.Table) -> pa.Table:
        links = to_numpy(rows["links"])
        votes = _ONE_VOTE * 2 * links // (links + 1)
        targets = to_numpy(rows["target"])
        return inverter.invert(rows["text"], targets, links=links, votes=votes).table

    return save(scratch, map(invert, texts.batches()))


def _invert_own_fields(
    scratch: Storage, inverter: Inverter, numbered: tuple[int, Segment]
) -> tuple[Output, ScratchRows | None]:
    """Write a segment's `web_pages`, and save the postings of its headings and addresses."""
    first, segment = numbered
    stored = segment[DOCUMENTS].read(["id", "url", "headings"])
    live, targets = np.flatnonzero(segment.live()), targets_in(segment, first)
    own_addresses = addresses(stored["id"], stored["url"])
    lengths = {name: np.zeros(len(stored), np.int64) for name in _OWN_FIELDS}

    def postings() -> Iterator[pa.Table]:
        for start in range(0, len(live), _ROWS_AT_ONCE):
            rows = live[start : start + _ROWS_AT_ONCE]
            headings = take(stored["headings"], rows).fill_null("")
            texts = {"headings": headings, "url": url_texts(take(own_addresses, rows))}
            for name in _OWN_FIELDS:
                found = inverter.invert(texts[name], targets[rows], **{name: np.ones(len(rows))})
                np.add.at(lengths[name], found["document"] - first, found[name] * ~found["stop"])
                yield found.table

    saved = save(scratch, postings())
    files = write_table(
        segment.tables.storage,
        WEB_PAGES,
        segment.name,
        row=np.arange(len(stored)),
        is_entry_page=is_entry_page(own_addresses),
        **lengths,
    )
    return Output(files, {name: int(each.sum()) for name, each in lengths.items()}), saved


def _write_postings(storage: Storage, numbers: _DocBases, arrived: KeyRange[Rows]) -> Output:
    names = pa.array(numbers.segments, pa.string())
    with TableWriter(storage, ANCHOR_POSTINGS) as plain, TableWriter(storage, WEB_POSTINGS) as web:

        def places(rows: Rows, at: Array) -> dict[str, object]:
            segment, row = numbers.segment_and_row(rows["document"][at])
            term, stop = take(rows.table["term"], at), rows["stop"][at]
            return {"term": term, "stop": stop, "segment": take(names, segment), "row": row}

        for rows in arrived.chunks:
            firsts = np.flatnonzero(rows.key_starts())
            links, votes, headings, url = (np.add.reduceat(rows[name], firsts) for name in COUNTS)
            plain.append(**places(rows, firsts[links > 0]), tf=_capped(links[links > 0]))
            web.append(**places(rows, firsts), anchor=votes / _ONE_VOTE, headings=headings, url=url)
    return Output(plain.files + web.files)


def _lengths(numbers: _DocBases, counted: ScratchRows) -> Iterator[Counts]:
    """A lone value is the count of its block, so the shuffle sums those of one document."""
    for rows in map(Rows, counted.batches()):
        documents, which = np.unique(rows["document"], return_inverse=True)
        lengths = np.bincount(which, rows["links"] * ~rows["stop"]).astype(np.int64)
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
    tables, stats = snapshot.tables("anchors"), snapshot.manifest("anchors").output.stats
    length, tf = stats["length"], _occurrences(tables[ANCHOR_POSTINGS], "tf")
    yield Invariant("the tf and the length of anchor text", tf, length)
    yield Invariant("anchor lengths and their total", tables[ANCHOR_LENGTHS].sum("length"), length)
    for name in _OWN_FIELDS:
        tf = _occurrences(tables[WEB_POSTINGS], name)
        yield Invariant(f"the tf and the length of {name}", tf, tables[WEB_PAGES].sum(name))


def _occurrences(postings: StoredTable, name: str) -> int:
    batches = postings.batches(["stop", name], groups_at_once=64)
    return sum(int(to_numpy(rows[name])[~to_numpy(rows["stop"])].sum()) for rows in batches)


STAGE = Stage(
    name="anchors",
    version=2,
    settings=(TextSettings, IndexSettings),
    libraries=("PyStemmer", "unicode-segmentation-rs"),
    also_depends_on=_also_depends_on,
    reads=(DOCUMENTS, LIVE, ALIASES, LINKS, LINK_NAMES, LINK_ANCHORS),
    writes=(ANCHOR_POSTINGS, ANCHOR_LENGTHS, WEB_POSTINGS, WEB_PAGES),
    run=run,
    needs=("documents",),
    checks=_check,
)
