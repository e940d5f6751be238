"""Find the rows that overlap with a test set. Reads documents and tokens; writes overlaps.

The prepared test set is a part of its own, which later runs find again.
"""

import unicodedata
from functools import partial

from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DICTIONARY, DOCUMENTS, SENTENCES, TOKENS
from corpusmill.curation.overlap import tables
from corpusmill.curation.overlap.candidates import build_filters
from corpusmill.curation.overlap.join import write_overlaps
from corpusmill.curation.overlap.prepare import prepare
from corpusmill.curation.overlap.sources import Sources, find_sources
from corpusmill.curation.settings import FilterSettings
from corpusmill.curation.tables import GAPS, OVERLAPS
from corpusmill.errors import InputError
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output, content_fingerprint, reuse_part
from corpusmill.store.records import Json
from corpusmill.store.settings import StorageSettings
from corpusmill.store.table import DataFile, declared_in
from corpusmill.store.table_set import Tables
from corpusmill.text.settings import TextSettings
from corpusmill.text.words import tokenizer_versions

_NAMES_SHOWN = 5


def run(context: StageContext, settings: Settings) -> Output:
    filters, sources = settings[FilterSettings], _sources(settings)
    if filters.exclude_overlap == context.storage.location:
        raise InputError("filters.exclude_overlap names this root, so every document would match")
    make = partial(prepare, context, sources, filters.overlap_words)
    prepared = reuse_part(context.storage, context.stage, context.stage_config, make)
    _require_runs(filters, prepared.stats)
    test_set = Tables(context.storage, tuple(prepared.files))

    segments = segments_with(context.inputs, DOCUMENTS)
    files, unchecked = _from_previous_build(context, segments)
    if unchecked:
        texts, text = test_set[tables.OVERLAP_TEXTS], settings[TextSettings]
        run_filters = build_filters(context, texts, prepared.stats, filters.overlap_words)
        files += write_overlaps(context, test_set, run_filters, unchecked, text)
    order = {segment.name: number for number, segment in enumerate(segments)}
    files.sort(key=lambda file: order[file.part])

    stats = {name: prepared.stats[name] for name in ("items", "short_items")}
    stats["overlaps"] = sum(file.rows for file in files)
    return Output([*prepared.files, *files], stats, _warnings(filters, sources, prepared.stats))


def _sources(settings: Settings) -> Sources:
    location = settings[FilterSettings].exclude_overlap
    assert location is not None
    return find_sources(location, settings[StorageSettings].endpoint)


def _from_previous_build(
    context: StageContext, segments: list[Segment]
) -> tuple[list[DataFile], list[Segment]]:
    """The overlaps of the segments that it checked as they are now, and the other segments.

    Parts would not serve: that of a segment without overlaps has no file, so `gc` removes it.
    """
    if context.previous is None:
        return [], segments
    before = context.previous.tables
    texts = {segment.name: _text_of(segment) for segment in segments_with(before, DOCUMENTS)}
    checked = {each.name for each in segments if texts.get(each.name) == _text_of(each)}
    files = [file for file in before[OVERLAPS].files if file.part in checked]
    return files, [segment for segment in segments if segment.name not in checked]


def _text_of(segment: Segment) -> str:
    return content_fingerprint(segment[DOCUMENTS].files + segment[GAPS].files)


def _require_runs(filters: FilterSettings, stats: Json) -> None:
    if not stats["items"]:
        raise InputError(f"filters.exclude_overlap: {filters.exclude_overlap} holds no test item")
    if not stats["runs"]:
        raise InputError(
            f"filters.exclude_overlap: no item in {filters.exclude_overlap} has a text of "
            f"{filters.overlap_words} words, so nothing could match. Lower filters.overlap_words."
        )


def _warnings(filters: FilterSettings, sources: Sources, stats: Json) -> list[str]:
    warnings = []
    if stats["short_items"]:
        warnings.append(
            f"{stats['short_items']:,} of {stats['items']:,} test items have no text of "
            f"{filters.overlap_words} words, so a document that quotes only such an item is kept. "
            "A lower filters.overlap_words finds more of them."
        )
    if names := sources.left_out:
        more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
        shown = ", ".join(names[:_NAMES_SHOWN])
        warnings.append(f"not read as test items, since they are no text: {shown}{more}")
    for reason, count in stats["skipped"].items():
        warnings.append(f"not read as test items: {reason} ({count:,})")
    return warnings


def _also_depends_on(settings: Settings) -> Json:
    filters = settings[FilterSettings]
    own = {
        "filters.exclude_overlap": filters.exclude_overlap,
        "filters.overlap_words": filters.overlap_words,
    }
    return {
        "settings": own,
        "test_set": filters.exclude_overlap and _sources(settings).identity,
        "unicode": unicodedata.unidata_version,
        **tokenizer_versions(TextSettings()),
    }


STAGE = Stage(
    name="overlap",
    version=1,
    switch=lambda settings: settings[FilterSettings].exclude_overlap,
    also_sees=(FilterSettings, TextSettings),
    libraries=("unicode-segmentation-rs",),
    also_depends_on=_also_depends_on,
    reads=(DOCUMENTS, DICTIONARY, TOKENS, SENTENCES, GAPS),
    writes=(OVERLAPS, *declared_in(tables)),
    run=run,
    unfiltered=True,
    needs=("documents",),
    shown_stats=("items", "short_items", "overlaps"),
    incremental=True,
)
