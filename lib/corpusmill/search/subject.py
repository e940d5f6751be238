"""Search has settings, and builds nothing."""

from corpusmill.pipeline.subject import Subject
from corpusmill.search.settings import SearchSettings

SUBJECT = Subject(settings=(SearchSettings,))
