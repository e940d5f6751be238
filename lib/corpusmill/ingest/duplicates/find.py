"""The documents that another stands for, by each kind of likeness that the settings ask for."""

from corpusmill.corpus.segments import Segment
from corpusmill.engine.scratch import ScratchRows
from corpusmill.ingest.duplicates import canonical, exact, near
from corpusmill.ingest.row_status import SegmentStatus, segment_statuses
from corpusmill.ingest.settings import DuplicateSettings
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output


def find_duplicates(
    context: StageContext,
    settings: DuplicateSettings,
    segments: list[Segment],
    versions: list[ScratchRows],
) -> tuple[list[ScratchRows], list[Output]]:
    """Return row statuses, and any signatures made. Each kind looks at what the last left."""
    found: list[ScratchRows] = []

    def remaining() -> list[SegmentStatus]:
        return segment_statuses(context, segments, versions + found)

    signatures = near.sign(context, segments) if settings.near else []
    if settings.canonical and canonical.is_shared(context, pages := remaining()):
        signatures = signatures or near.sign(context, segments)
        found += canonical.same_canonical(context, pages, signatures)
    if settings.variants:
        found += exact.same_page(context, remaining())
    if settings.text:
        found += exact.same_text(context, remaining())
    if settings.near:
        found += near.near_duplicates(
            context, segments, signatures, versions + found, settings.threshold
        )
    return found, signatures
