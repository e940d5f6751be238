"""The one list of subjects. Installed packages add more, through an entry point.

Everything here is imported by name when it is first needed, so that a query loads no stage.
"""

import logging
from collections.abc import Iterable, Mapping
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from corpusmill.errors import CorpusmillError

if TYPE_CHECKING:
    from corpusmill.pipeline.stage import Stage
    from corpusmill.pipeline.subject import Subject

SUBJECTS = (
    *("ingest", "curation", "text", "index", "search"),
    *("graph", "lm", "nnlm", "vectors", "embedding", "classify"),
)
"""Packages of corpusmill. Each declares what it owns in its module `subject`."""

ENTRY_POINTS = "corpusmill.subjects"

log = logging.getLogger("corpusmill")


@cache
def built_in_subjects() -> list["Subject"]:
    return [resolve_name(f"corpusmill.{name}.subject:SUBJECT") for name in SUBJECTS]


@cache
def plugin_subjects() -> list[tuple[str, "Subject"]]:
    """Each with the name of its package. One that fails to load must not stop other roots."""
    from importlib.metadata import entry_points

    subject_class, found = type(built_in_subjects()[0]), []
    for point in sorted(entry_points(group=ENTRY_POINTS), key=lambda point: point.value):
        package = point.dist.name if point.dist else point.name
        try:
            subject = point.load()
            if not isinstance(subject, subject_class):
                raise TypeError(f"{point.value} is no Subject")
            for kind in ("stages", "formats", "tokenizers", "filters"):
                _loaded(getattr(subject, kind))
        except Exception as error:
            log.warning("the plug-in %s cannot be loaded, and is left out: %r", package, error)
        else:
            found.append((package, subject))
    return found


def every_subject() -> list["Subject"]:
    return [*built_in_subjects(), *(subject for _, subject in plugin_subjects())]


@cache
def provided(kind: str) -> dict[str, Any]:
    """The `stages`, `formats`, `tokenizers` or `filters` of all subjects, by name."""
    entries = (entry for subject in every_subject() for entry in getattr(subject, kind))
    return by_name(kind, _loaded(entries))


def every_stage() -> list["Stage"]:
    return list(provided("stages").values())


def load_built_in_stages() -> None:
    """Import them, and no plug-in's, whose libraries may not survive a fork."""
    _loaded(stage for subject in built_in_subjects() for stage in subject.stages)


def plugins_of(kind: str, names: Iterable[str]) -> dict[str, str]:
    """The package that provides each of these, for those that are not corpusmill's own."""
    wanted = set(names)
    return {
        item.name: package
        for package, subject in plugin_subjects()
        for item in _loaded(getattr(subject, kind))
        if item.name in wanted
    }


def plugin_versions(kind: str, names: Iterable[str]) -> dict[str, str]:
    from importlib.metadata import version

    return {name: version(package) for name, package in plugins_of(kind, names).items()}


def missing_plugins(needed: Mapping[str, Mapping[str, str]]) -> list[str]:
    """`needed` has what `plugins_of` gave, for each kind. Gives a phrase for each that is gone."""
    return [
        f"{package}, for the {kind.removesuffix('s')} {name}"
        for kind, packages in needed.items()
        for name, package in packages.items()
        if not plugins_of(kind, [name])
    ]


def by_name(kind: str, items: Iterable[Any], attribute: str = "name") -> dict[str, Any]:
    named: dict[str, Any] = {}
    for item in items:
        name = getattr(item, attribute)
        if named.setdefault(name, item) != item:
            packages = ", ".join(package for package, _ in plugin_subjects())
            raise CorpusmillError(
                f"two {kind} are named {name!r}. Rename or uninstall that of a plug-in: {packages}"
            )
    return named


def _loaded(entries: Iterable[Any]) -> list[Any]:
    """A string, `module:NAME`, stands for that object, or for all in that tuple."""
    objects = (resolve_name(entry) if isinstance(entry, str) else entry for entry in entries)
    return [item for each in objects for item in (each if isinstance(each, tuple) else [each])]
