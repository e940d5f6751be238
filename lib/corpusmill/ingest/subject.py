"""What ingest adds to the pipeline."""

from corpusmill.corpus import tables
from corpusmill.ingest.settings import (
    DuplicateSettings,
    InputSettings,
    LinkSettings,
    RefreshSettings,
)
from corpusmill.ingest.views import VIEWS
from corpusmill.pipeline.subject import Subject
from corpusmill.store.table import declared_in

SUBJECT = Subject(
    stages=("corpusmill.ingest.stage:STAGE",),
    formats=("corpusmill.ingest.formats.built_in:FORMATS",),
    settings=(InputSettings, LinkSettings, DuplicateSettings, RefreshSettings),
    tables=declared_in(tables),
    views=VIEWS,
)
