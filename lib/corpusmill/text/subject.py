"""What tokenizing adds to the pipeline."""

from corpusmill.pipeline.subject import Subject
from corpusmill.store.table import declared_in
from corpusmill.text import tables
from corpusmill.text.settings import TextSettings
from corpusmill.text.views import VIEWS

SUBJECT = Subject(
    stages=("corpusmill.text.stages.tokenize:STAGE", "corpusmill.text.stages.vocabulary:STAGE"),
    settings=(TextSettings,),
    tables=declared_in(tables),
    views=VIEWS,
)
