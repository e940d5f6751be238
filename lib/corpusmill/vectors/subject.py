"""What word pairs and word vectors add to the pipeline."""

from corpusmill.pipeline.subject import Subject
from corpusmill.store.table import declared_in
from corpusmill.vectors import tables
from corpusmill.vectors.settings import (
    CooccurrenceSettings,
    GloveSettings,
    PpmiSettings,
    SvdSettings,
    Word2vecSettings,
)
from corpusmill.vectors.views import VIEWS

SUBJECT = Subject(
    stages=(
        "corpusmill.vectors.stages.cooccurrence:STAGE",
        "corpusmill.vectors.stages.ppmi:STAGE",
        "corpusmill.vectors.stages.svd:STAGE",
        "corpusmill.vectors.stages.word2vec:STAGE",
        "corpusmill.vectors.stages.glove:STAGE",
    ),
    settings=(CooccurrenceSettings, PpmiSettings, SvdSettings, Word2vecSettings, GloveSettings),
    tables=(*declared_in(tables), *tables.VECTORS.values()),
    views=VIEWS,
)
