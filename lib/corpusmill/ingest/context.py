"""The context of the ingest stage, which alone is told what to read and to delete."""

from dataclasses import dataclass

from corpusmill.ingest.source_manifest import Change
from corpusmill.pipeline.context import StageContext


@dataclass(frozen=True, kw_only=True)
class IngestContext(StageContext):
    change: Change
