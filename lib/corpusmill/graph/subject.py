"""What the link graph adds to the pipeline."""

from corpusmill.graph import tables
from corpusmill.graph.levels import DOMAIN, HOST
from corpusmill.graph.settings import (
    CitationSettings,
    GraphSettings,
    HitsSettings,
    HostSettings,
    PagerankSettings,
)
from corpusmill.graph.views import VIEWS
from corpusmill.pipeline.subject import Subject
from corpusmill.store.table import declared_in

SUBJECT = Subject(
    stages=(
        "corpusmill.graph.stages.graph:STAGE",
        "corpusmill.graph.stages.pagerank:STAGE",
        "corpusmill.graph.stages.hits:STAGE",
        "corpusmill.graph.stages.adjacency:STAGE",
        "corpusmill.graph.stages.citations:STAGE",
        "corpusmill.graph.stages.impact:STAGE",
        "corpusmill.graph.stages.hosts_and_domains:HOSTS",
        "corpusmill.graph.stages.hosts_and_domains:DOMAINS",
    ),
    settings=(GraphSettings, PagerankSettings, HitsSettings, HostSettings, CitationSettings),
    tables=(*declared_in(tables), *HOST.tables, *DOMAIN.tables),
    views=VIEWS,
)
