"""The rules that compare a signal with a threshold, and the languages that each is for."""

import re
from dataclasses import dataclass, fields

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, to_numpy
from corpusmill.curation.settings import FilterSettings
from corpusmill.text.languages import UNKNOWN

_ENGLISH = ("en", UNKNOWN)
"""Gibberish and lists of numbers have no language, and must not escape for that."""
_WITHOUT_SPACES = ("zh", "ja", "th", "lo", "km", "my", "bo", "dz")
_LANGUAGES = {each.name: each.metadata.get("languages", "all") for each in fields(FilterSettings)}


@dataclass(frozen=True)
class Rule:
    name: str
    """That of its setting."""
    signal: str
    is_minimum: bool
    threshold: float

    def fails(self, values: Array) -> Array:
        return values < self.threshold if self.is_minimum else values > self.threshold


def rules_of(settings: FilterSettings) -> list[Rule]:
    """The threshold rules that are in force, in the order in which they apply."""
    rules = []
    for name, threshold in vars(settings).items():
        parts = re.fullmatch(r"([a-z\d]+)_(min|max)_(\w+)", name)
        if parts and parts[1] in settings.rule_sets and threshold != "off":
            rules.append(Rule(name, parts[3], parts[2] == "min", threshold))
    return rules


class Scopes:
    """Which of some documents each rule applies to, given their languages."""

    def __init__(self, languages: Column) -> None:
        self.documents = len(languages)
        self._by_languages = {
            "all": np.ones(self.documents, bool),
            "spaced": ~to_numpy(pc.is_in(languages, pa.array(_WITHOUT_SPACES))),
            "english": to_numpy(pc.is_in(languages, pa.array(_ENGLISH))),
        }

    def of(self, rule: str) -> Array:
        return self._by_languages[_LANGUAGES[rule]]
