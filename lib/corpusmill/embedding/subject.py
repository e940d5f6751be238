"""What embeddings add to the pipeline."""

from corpusmill.corpus.views import by_document
from corpusmill.embedding import tables
from corpusmill.embedding.settings import EmbedSettings
from corpusmill.pipeline.subject import Subject
from corpusmill.pipeline.views import View
from corpusmill.store.table import declared_in

_SELECT = by_document("embeddings", "passage", "vector")

SUBJECT = Subject(
    stages=("corpusmill.embedding.stages.embed:STAGE",),
    settings=(EmbedSettings,),
    tables=declared_in(tables),
    views=(View("embeddings", "`id`, `passage`, `vector`", _SELECT, "embed"),),
)
