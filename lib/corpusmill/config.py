"""All settings together: the defaults, under a root's own, under a file's, under `--set`."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from difflib import get_close_matches
from typing import Any

from corpusmill.classify.settings import FeatureSettings, TrainSettings
from corpusmill.corpus.settings import DuplicateSettings, RefreshSettings
from corpusmill.embedding.settings import EmbedSettings
from corpusmill.errors import InputError
from corpusmill.graph.citation_settings import CitationSettings
from corpusmill.graph.settings import GraphSettings, IterationSettings, PagerankSettings
from corpusmill.index.settings import IndexSettings
from corpusmill.lm.settings import LmSettings, NgramSettings
from corpusmill.search.settings import SearchSettings
from corpusmill.sources.settings import InputSettings, LinkSettings
from corpusmill.spark.settings import SparkSettings
from corpusmill.store.locations import absolute
from corpusmill.store.records import Json
from corpusmill.store.settings import StorageSettings
from corpusmill.store.storage import Storage
from corpusmill.store.typed import read_typed
from corpusmill.text.settings import TextSettings
from corpusmill.vectors.settings import (
    CooccurrenceSettings,
    GloveSettings,
    PpmiSettings,
    SvdSettings,
    Word2vecSettings,
)

_FILE_SETTINGS = {
    "features.vectors": (),
    "index.stopwords": ("english", "none"),
    "index.synonyms": (),
    "lm.heldout": (),
    "pagerank.teleport": (),
}
"""Settings that name a file, unless they have one of these values."""


@dataclass(frozen=True)
class Settings:
    input: InputSettings = field(default_factory=InputSettings)
    links: LinkSettings = field(default_factory=LinkSettings)
    duplicates: DuplicateSettings = field(default_factory=DuplicateSettings)
    text: TextSettings = field(default_factory=TextSettings)
    index: IndexSettings = field(default_factory=IndexSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    graph: GraphSettings = field(default_factory=GraphSettings)
    pagerank: PagerankSettings = field(default_factory=PagerankSettings)
    hits: IterationSettings = field(default_factory=IterationSettings)
    citations: CitationSettings = field(default_factory=CitationSettings)
    ngrams: NgramSettings = field(default_factory=NgramSettings)
    lm: LmSettings = field(default_factory=LmSettings)
    cooccurrence: CooccurrenceSettings = field(default_factory=CooccurrenceSettings)
    ppmi: PpmiSettings = field(default_factory=PpmiSettings)
    svd: SvdSettings = field(default_factory=SvdSettings)
    word2vec: Word2vecSettings = field(default_factory=Word2vecSettings)
    glove: GloveSettings = field(default_factory=GloveSettings)
    embed: EmbedSettings = field(default_factory=EmbedSettings)
    features: FeatureSettings = field(default_factory=FeatureSettings)
    train: TrainSettings = field(default_factory=TrainSettings)
    refresh: RefreshSettings = field(default_factory=RefreshSettings)
    storage: StorageSettings = field(default_factory=StorageSettings)
    spark: SparkSettings = field(default_factory=SparkSettings)

    @classmethod
    def stored(cls, values: Json) -> "Settings":
        """Settings that were checked before they were stored."""
        defaults = cls()
        as_given = {k: tuple(v) if isinstance(v, list) else v for k, v in values.items()}
        sections = {
            name: replace(getattr(defaults, name), **section)
            for name, section in _by_section(as_given).items()
        }
        return cls(**sections)

    def flat(self) -> Json:
        """The values by `section.key`."""
        return {k: list(v) if isinstance(v, tuple) else v for k, v in flatten(asdict(self)).items()}

    def reaching(self, root: Storage) -> "Settings":
        """With the one endpoint that every client is to use.

        A remote root is where it was found, whatever it remembers, and so is all else of its run.
        """
        return self if root.is_local else replace(self, storage=StorageSettings(root.endpoint))

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """With a user's values, nested or by dotted key. None, or `default`, resets a setting."""
        given = _with_absolute_paths(flatten(changes), os.getcwd())
        require_known(given)
        defaults = Settings().flat() if given else {}
        for key, value in given.items():
            if value is None or value == "default":
                given[key] = defaults[key]
            elif isinstance(defaults[key], list) and isinstance(value, str):
                items = (item.strip(" '\"") for item in value.strip("[]").split(","))
                given[key] = list(filter(None, items))
        sections = {
            name: _validated(name, getattr(self, name), values)
            for name, values in _by_section(given).items()
        }
        return replace(self, **sections)


def require_known(keys: Iterable[str]) -> None:
    keys = list(keys)
    known = Settings().flat() if keys else {}
    for key in keys:
        if key not in known:
            raise InputError(f"unknown setting {key!r}. The nearest is {_nearest(key, known)}")


def read_config(
    location: str | os.PathLike[str] | None, given: Mapping[str, Any] | None = None
) -> Json:
    """A TOML file's values by dotted key. A file that it names is found from where it lies.

    The settings that are `given` beside it may say where its store is.
    """
    if not location:
        return {}
    path = absolute(location)
    text = read_typed(path, "a TOML file of settings", endpoint_in(given or {}))
    try:
        values = flatten(tomllib.loads("\n".join(text.splitlines())))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not TOML: {error}") from None
    return _with_absolute_paths(values, os.path.dirname(path))


def endpoint_in(changes: Mapping[str, Any]) -> str | None:
    """The one setting that is needed before a root's own settings can be read."""
    given = {key: value for key, value in flatten(changes).items() if key == "storage.endpoint"}
    return Settings().changed(given).storage.endpoint


def parse_assignments(assignments: Iterable[str]) -> Json:
    """`section.key=value`, where quotes around a string may be left out."""
    values = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set {assignment}: expected section.key=value")
        quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
        values[key] = text[1:-1] if quoted else text
    return values


def flatten(values: Mapping[str, Any], prefix: str = "") -> Json:
    flat: Json = {}
    for key, value in values.items():
        name = f"{prefix}{key}"
        flat |= flatten(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat


def _by_section(flat: Json) -> dict[str, Json]:
    sections: dict[str, Json] = {}
    for key, value in flat.items():
        section, name = key.split(".")
        sections.setdefault(section, {})[name] = value
    return sections


def _with_absolute_paths(values: Json, folder: str) -> Json:
    def resolved(key: str, value: Any) -> Any:
        if key == "embed.model" and isinstance(value, str | os.PathLike):
            path = os.path.join(folder, os.path.expanduser(value))
            is_path = os.path.isdir(path) or os.fspath(value).startswith((".", "~", "/"))
            return absolute(path) if is_path else os.fspath(value)
        if key not in _FILE_SETTINGS or not isinstance(value, str | os.PathLike):
            return value
        if value in ("default", *_FILE_SETTINGS[key]) or "://" in os.fspath(value):
            return value
        return absolute(os.path.join(folder, os.path.expanduser(value)))

    return {key: resolved(key, value) for key, value in values.items()}


def _nearest(key: str, known: Iterable[str]) -> str:
    """A known name under the wrong section is likelier meant than a similar spelling."""
    same_name = [other for other in known if other.split(".")[1] == key.split(".")[-1].lower()]
    places = {section.name: at for at, section in enumerate(fields(Settings))}
    if same_name and (own := places.get(key.split(".")[0])) is not None:
        # Related sections are declared side by side.
        return min(same_name, key=lambda other: abs(places[other.split(".")[0]] - own))
    return get_close_matches(key.lower(), same_name or known, 1, 0)[0]


def _validated(name: str, section: Any, values: Json) -> Any:
    from pydantic import TypeAdapter, ValidationError  # a query without --set starts faster

    try:
        return TypeAdapter(type(section)).validate_python(asdict(section) | values)
    except ValidationError as failure:
        errors = failure.errors()
        if not errors[0]["loc"]:
            raise InputError(f"{name}.{errors[0]['ctx']['error']}") from None
        key = errors[0]["loc"][0]
        wanted = ", or ".join(
            error["msg"].removeprefix("Input should be ").split(", unable")[0]
            for error in errors
            if error["loc"][0] == key
        )
        raise InputError(f"{name}.{key} is {errors[0]['input']!r}, but must be {wanted}") from None
