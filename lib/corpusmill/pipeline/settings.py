"""All settings together: the defaults, under a root's own, under a file's, under `--set`."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import Field, asdict, dataclass, field, fields, replace
from difflib import get_close_matches
from typing import Any, TypeVar

from corpusmill.engine.settings import SparkSettings
from corpusmill.errors import InputError
from corpusmill.io.locations import absolute
from corpusmill.io.text_files import read_text_file
from corpusmill.registry import built_in_subjects, by_name, every_stage, every_subject
from corpusmill.setting import Section
from corpusmill.store.records import Json
from corpusmill.store.settings import StorageSettings
from corpusmill.store.storage import Storage

AnySection = TypeVar("AnySection", bound=Section)


@dataclass(frozen=True, eq=False)
class Settings:
    """Checked values by `section.key`. Get a section by its class: `settings[SparkSettings]`."""

    values: Json = field(default_factory=dict)
    """The values that have been stored or given. Every other setting has its default."""
    visible: tuple[type[Section], ...] | None = None
    """The sections that a stage has declared. None where all can be read."""

    def __getitem__(self, section: type[AnySection]) -> AnySection:
        if self.visible is not None and section not in self.visible:
            raise KeyError(f"this stage does not declare {section.__name__}")
        given = {
            declared.name: tuple(value) if isinstance(value := self.values[key], list) else value
            for key, declared in _declared([section]).items()
            if key in self.values
        }
        return section(**given)

    def only(self, sections: Iterable[type[Section]]) -> "Settings":
        """What a stage gets: these sections, and where storage is reached."""
        return replace(self, visible=(*sections, StorageSettings))

    def flat(self, sections: Iterable[type[Section]] | None = None) -> Json:
        """Every value of these sections; by default, of corpusmill's own and any that are set."""
        declared = _declared(_built_in_sections() if sections is None else sections)
        values = {key: self.values.get(key, _as_json(own.default)) for key, own in declared.items()}
        return values | self.values if sections is None else values

    def never_input(self) -> set[str]:
        """The files that settings name, and that are not to be read as documents."""
        declared = _declared(every_section())
        keys = (key for key, value in self.values.items() if value and key in declared)
        return {self.values[key] for key in keys if declared[key].metadata.get("never_input")}

    def notes_on(self, changes: Mapping[str, Any]) -> list[str]:
        """A note for each value that a user has just given, and that has no effect."""
        notes = []
        for key in flatten(changes):
            section, name = key.split(".")
            reason = self[_sections_up_to(section)[section]].why_unused(name)
            if reason and self.values[key] != _field_of(key).default:
                notes.append(f"{key} has no effect, since {reason}")
        return notes

    def reaching(self, root: Storage) -> "Settings":
        """These settings with the one endpoint that every client is to use.

        A remote root is where it was found, whatever it remembers, and so is all else of its run.
        """
        if root.is_local:
            return self
        return replace(self, values=self.values | {"storage.endpoint": root.endpoint})

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """Apply a user's values, nested or by dotted key. None, or `default`, resets a setting."""
        given = _with_absolute_paths(flatten(changes), os.getcwd())
        require_known(given)
        for key, value in given.items():
            default = _field_of(key).default
            if value is None or value == "default":
                given[key] = default
            elif isinstance(value, bool) and type(default) in (int, float):
                given[key] = str(value).lower()  # as a Boolean it would pass for 0 or 1
            elif isinstance(default, tuple) and isinstance(value, str):
                items = (item.strip(" '\"") for item in value.strip("[]").split(","))
                given[key] = list(filter(None, items))
        values = dict(self.values)
        for name, own in _by_section(given).items():
            section = _sections_up_to(name)[name]
            current = _by_section(self.flat([section]))[name]
            checked = _validated(section, current | own)
            values |= {f"{name}.{key}": _as_json(value) for key, value in asdict(checked).items()}
        return replace(self, values=values)


def every_section() -> list[type[Section]]:
    """All sections, also those of plug-ins and of single stages. This imports every stage."""
    listed = (section for subject in every_subject() for section in subject.settings)
    brought = (section for stage in every_stage() for section in stage.settings)
    sections = [*listed, *brought, StorageSettings, SparkSettings]
    return list(by_name("sections of settings", sections, "section_name").values())


def _built_in_sections() -> list[type[Section]]:
    listed = (section for subject in built_in_subjects() for section in subject.settings)
    return [*listed, StorageSettings, SparkSettings]


def _sections_up_to(name: str) -> dict[str, type[Section]]:
    """Sections by name. No stage is imported if the wanted one can be found without."""
    built_in = {section.section_name: section for section in _built_in_sections()}
    return built_in if name in built_in else {each.section_name: each for each in every_section()}


def _declared(sections: Iterable[Any]) -> dict[str, Field[Any]]:
    return {f"{each.section_name}.{own.name}": own for each in sections for own in fields(each)}


def _field_of(key: str) -> Field[Any]:
    """The declaration of a setting. This raises KeyError for one that does not exist."""
    name = key.partition(".")[0]
    return _declared([_sections_up_to(name)[name]])[key]


def _is_known(key: str) -> bool:
    return key in _declared(_sections_up_to(key.partition(".")[0]).values())


def _as_json(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


def require_known(keys: Iterable[str]) -> None:
    for key in keys:
        if not _is_known(key):
            raise InputError(f"unknown setting {key!r}. The nearest is {_nearest(key)}")


def read_config(
    location: str | os.PathLike[str] | None, given: Mapping[str, Any] | None = None
) -> Json:
    """A TOML file's values by dotted key. A file that it names is found from where it lies.

    The settings that are `given` beside it may say where its store is.
    """
    if not location:
        return {}
    path = absolute(location)
    text = read_text_file(path, "a TOML file of settings", endpoint_in(given or {}))
    try:
        values = flatten(tomllib.loads("\n".join(text.splitlines())))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not TOML: {error}") from None
    return _with_absolute_paths(values, os.path.dirname(path))


def section_in(changes: Mapping[str, Any], section: type[AnySection]) -> AnySection:
    """One section as `changes` alone set it, for use before a root's own settings are read."""
    keys = _declared([section])
    given = {key: value for key, value in flatten(changes).items() if key in keys}
    return Settings().changed(given)[section]


def endpoint_in(changes: Mapping[str, Any]) -> str | None:
    return section_in(changes, StorageSettings).endpoint


def merged(layers: Iterable[Mapping[str, Any]]) -> Json:
    """The values of all layers by dotted key. Each layer overrides those before it."""
    return {key: value for layer in layers for key, value in flatten(layer).items()}


def parse_assignments(assignments: Iterable[str]) -> Json:
    """Parse `section.key=value`, where quotes around a string may be left out."""
    values = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set {assignment}: expected section.key=value")
        quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
        quoted = quoted and text[0] not in text[1:-1]  # as in the condition 'de' = language OR …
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


def _validated(section: type[Section], values: Json) -> Any:
    from pydantic import TypeAdapter, ValidationError  # a query without --set starts faster

    name = section.section_name
    try:
        return TypeAdapter(section).validate_python(values)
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


def _with_absolute_paths(values: Json, folder: str) -> Json:
    def resolved(key: str, value: Any) -> Any:
        is_path = _field_of(key).metadata.get("is_path") if _is_known(key) else None
        if is_path is None or not isinstance(value, str | os.PathLike) or value == "default":
            return value
        path = os.path.join(folder, os.path.expanduser(value))
        return absolute(path) if is_path(os.fspath(value), path) else os.fspath(value)

    return {key: resolved(key, value) for key, value in values.items()}


def _nearest(key: str) -> str:
    """The setting most likely meant: the same name in another section, or a similar one."""
    sections = every_section()
    known = list(_declared(sections))
    same_name = [other for other in known if other.split(".")[1] == key.split(".")[-1].lower()]
    places = {section.section_name: at for at, section in enumerate(sections)}
    if same_name and (own := places.get(key.split(".")[0])) is not None:
        # Related sections are declared side by side.
        return min(same_name, key=lambda other: abs(places[other.split(".")[0]] - own))
    return get_close_matches(key.lower(), same_name or known, 1, 0)[0]
