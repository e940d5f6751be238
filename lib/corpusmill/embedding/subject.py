"""What embeddings add to the pipeline."""

from corpusmill.corpus.views import by_document
from corpusmill.embedding import tables
from corpusmill.embedding.settings import EmbedSettings
from corpusmill.pipeline.subject import Subject
from corpusmill.pipeline.views import View
from corpusmill.store.table import declared_in

SUBJECT = Subject(
    stages=("corpusmill.embedding.stages.embed:STAGE",),
    settings=(EmbedSettings,),
    tables=declared_in(tables),
    views=(
        View(
            "embeddings",
            "`id`, `passage`, `vector`",
            by_document("embeddings", "passage", "vector"),
            "embed",
        ),
    ),
)
