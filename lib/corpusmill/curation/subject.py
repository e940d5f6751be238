"""What filtering adds to the pipeline."""

from corpusmill.curation import tables
from corpusmill.curation.overlap import tables as overlap_tables
from corpusmill.curation.settings import FilterSettings
from corpusmill.curation.views import VIEWS
from corpusmill.pipeline.subject import Subject
from corpusmill.store.table import declared_in

SUBJECT = Subject(
    stages=(
        "corpusmill.curation.stages.signals:STAGE",
        "corpusmill.curation.stages.line_counts:STAGE",
        "corpusmill.curation.stages.model_scores:STAGES",
        "corpusmill.curation.stages.ranks:STAGES",
        "corpusmill.curation.stages.gaps:STAGE",
        "corpusmill.curation.stages.overlap:STAGE",
        "corpusmill.curation.stages.filter:STAGE",
    ),
    settings=(FilterSettings,),
    tables=declared_in(tables, overlap_tables),
    views=VIEWS,
)
