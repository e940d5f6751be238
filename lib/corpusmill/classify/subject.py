"""Linear models have settings. Their jobs write model folders, and nothing into a root."""

from corpusmill.classify.settings import FeatureSettings, TrainSettings
from corpusmill.pipeline.subject import Subject

SUBJECT = Subject(settings=(FeatureSettings, TrainSettings))
