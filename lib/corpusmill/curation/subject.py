"""What filtering adds to the pipeline."""

from corpusmill.curation import tables
from corpusmill.curation.settings import FilterSettings
from corpusmill.pipeline.subject import Subject
from corpusmill.store.table import declared_in

SUBJECT = Subject(
    stages=(),
    settings=(FilterSettings,),
    tables=declared_in(tables),
)
