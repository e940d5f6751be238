"""What n-grams and language models add to the pipeline."""

from corpusmill.lm.settings import LmSettings, NgramSettings
from corpusmill.lm.tables import LM_TABLES, NGRAMS
from corpusmill.lm.views import VIEWS
from corpusmill.pipeline.subject import Subject

SUBJECT = Subject(
    stages=(
        "corpusmill.lm.stages.ngrams:STAGE",
        "corpusmill.lm.stages.lm:STAGE",
    ),
    settings=(NgramSettings, LmSettings),
    tables=(*NGRAMS.values(), *LM_TABLES),
    views=VIEWS,
)
