"""Apply the filters to each segment's stored signals. Writes dropped and masked_lines."""

from collections import Counter
from collections.abc import Iterator

from corpusmill.corpus.fields.catalog import read_catalog
from corpusmill.corpus.kept import FILTER_STAGE
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS, DROPPED, LIVE, MASKED_LINES
from corpusmill.curation.condition import Condition
from corpusmill.curation.document_filter import filter_named
from corpusmill.curation.judge import Judge
from corpusmill.curation.settings import FilterSettings
from corpusmill.curation.tables import LINE_COUNTS, LINES, OPTIONAL_SIGNALS, OVERLAPS, SIGNALS
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Invariant, Stage
from corpusmill.registry import plugin_versions
from corpusmill.store.manifest import Output, files_of, total_of
from corpusmill.store.records import Json, fingerprint
from corpusmill.store.snapshot import Snapshot


def run(context: StageContext, settings: Settings) -> Output:
    filters, catalog = settings[FilterSettings], context.stats["ingest"]["fields"]
    condition = Condition.parse(filters.where) if filters.where else None
    judge = Judge(filters, condition, read_catalog(catalog))
    config = context.stage_config
    if condition or filters.plugins:  # another segment can widen the type of a field
        config = config | {"fields": fingerprint(catalog)}
    parts = context.map_segments(judge, segments_with(context.inputs, DOCUMENTS), config)
    counts = {name: _by_rule(parts, name) for name in ("dropped", "masked_lines")}
    kept, warnings = total_of(parts, "kept"), []
    if not kept and counts["dropped"]:
        ((rule, _),) = counts["dropped"].most_common(1)
        warnings.append(f"the filters drop every document, most of them by {rule}")
    stats = {"kept": kept} | {name: dict(by_rule) for name, by_rule in counts.items()}
    return Output(files_of(parts), stats, warnings)


def _by_rule(parts: list[Output], name: str) -> Counter[str]:
    return sum((Counter(part.stats[name]) for part in parts), Counter[str]())


def _also_depends_on(settings: Settings) -> Json:
    names = [filter_named(name).name for name in settings[FilterSettings].plugins]
    return {"filters": plugin_versions("filters", names)} if names else {}


def _check(snapshot: Snapshot) -> Iterator[Invariant]:
    documents = snapshot.manifest("ingest").output.stats["records"]["kept"]
    kept = snapshot.manifest(FILTER_STAGE).output.stats["kept"]
    dropped = snapshot.tables(FILTER_STAGE)[DROPPED].rows
    yield Invariant("documents, and those kept or dropped", documents, kept + dropped)


STAGE = Stage(
    name=FILTER_STAGE,
    version=1,
    settings=(FilterSettings,),
    libraries=("duckdb",),
    also_depends_on=_also_depends_on,
    reads=(DOCUMENTS, LIVE, SIGNALS, LINES, LINE_COUNTS, OVERLAPS, *OPTIONAL_SIGNALS),
    writes=(DROPPED, MASKED_LINES),
    run=run,
    switch=lambda settings: settings[FilterSettings].is_set,
    unfiltered=True,
    shown_stats=("kept", "dropped", "masked_lines"),
    previewed=True,
    checks=_check,
)
