"""What the index adds to the pipeline."""

from corpusmill.index import tables
from corpusmill.index.settings import IndexSettings
from corpusmill.index.views import VIEWS
from corpusmill.pipeline.subject import Subject
from corpusmill.store.table import declared_in

SUBJECT = Subject(
    stages=(
        "corpusmill.index.stages.index:STAGE",
        "corpusmill.index.stages.idf:STAGE",
        "corpusmill.index.stages.norms:STAGE",
        "corpusmill.index.stages.anchors:STAGE",
    ),
    settings=(IndexSettings,),
    tables=declared_in(tables),
    views=VIEWS,
)
