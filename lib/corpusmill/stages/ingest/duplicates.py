"""The documents that another stands for, by each kind of likeness that the settings ask for."""

from corpusmill.corpus.segments import Segment
from corpusmill.corpus.settings import DuplicateSettings
from corpusmill.spark.context import StageContext
from corpusmill.spark.relation import Saved
from corpusmill.stages.ingest import canonical, copies, near
from corpusmill.stages.ingest.verdicts import Standing, standing
from corpusmill.store.manifest import Output


def find_duplicates(
    context: StageContext,
    settings: DuplicateSettings,
    segments: list[Segment],
    versions: list[Saved],
) -> tuple[list[Saved], list[Output]]:
    """Verdicts, and the signatures if any were needed. Each kind looks at what the last left."""
    found: list[Saved] = []

    def remaining() -> list[Standing]:
        return standing(context, segments, versions + found)

    signatures = near.sign(context, segments) if settings.near else []
    if settings.canonical and canonical.is_shared(context, pages := remaining()):
        signatures = signatures or near.sign(context, segments)
        found += canonical.same_canonical(context, pages, signatures)
    if settings.variants:
        found += copies.same_page(context, remaining())
    if settings.text:
        found += copies.same_text(context, remaining())
    if settings.near:
        found += near.similar(context, segments, signatures, versions + found, settings.threshold)
    return found, signatures
