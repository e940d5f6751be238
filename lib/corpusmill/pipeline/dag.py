"""The order of the stages, which follows from the tables that they read and write."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache

from corpusmill.errors import CorpusmillError, InputError
from corpusmill.pipeline.stage import Stage
from corpusmill.registry import by_name, every_stage, provided


@cache
def stages() -> dict[str, Stage]:
    """In the order of their subjects, but that a stage runs just before the first that needs it."""
    listed, ordered = provided("stages"), dict[str, Stage]()

    def add(name: str, waiting: tuple[str, ...]) -> None:
        if name in waiting:
            raise CorpusmillError(f"these stages read from one another: {', '.join(waiting)}")
        if name not in ordered:
            for parent in sorted(parents(name), key=list(listed).index):
                add(parent, (*waiting, name))
            ordered[name] = listed[name]

    needed = {parent for name in listed for parent in parents(name)}
    for name in sorted(listed, key=needed.__contains__):
        add(name, ())
    return ordered


@cache
def writers() -> dict[str, str]:
    """The stage that writes each table."""
    by_name("tables", (table for stage in every_stage() for table in stage.writes))
    return {table.name: stage.name for stage in every_stage() for table in stage.writes}


def parents(name: str) -> list[str]:
    tables = [table.name for table in provided("stages")[name].reads]
    if unwritten := set(tables) - writers().keys():
        raise CorpusmillError(f"the {name} stage reads {min(unwritten)}, which no stage writes")
    return list(dict.fromkeys(writers()[table] for table in tables))


def lineage(name: str) -> set[str]:
    """The stage and all that it reads from."""
    return {name}.union(*map(lineage, parents(name)))


def needs_of(name: str) -> set[str]:
    """What the input must hold for the stage to run."""
    return {need for earlier in lineage(name) for need in stages()[earlier].needs}


def default_stages() -> list[str]:
    return [name for name, stage in stages().items() if stage.runs == "by default"]


def select(names: Iterable[str] | None) -> list[Stage]:
    """The named stages and what they read from; by default, those that run unasked."""
    known = stages()
    wanted = {name.strip().lower() for name in names or ()} - {""} or set(default_stages())
    if unknown := sorted(wanted - {"all", *known}):
        nearest = get_close_matches(unknown[0], known, 1, 0)[0]
        raise InputError(
            f"unknown stage {unknown[0]!r}. The nearest is {nearest}; all: {', '.join(known)}"
        )
    if "all" in wanted:
        wanted.remove("all")
        wanted |= {name for name, stage in known.items() if stage.runs != "when named"}
    needed = set().union(*map(lineage, wanted))
    return [stage for name, stage in known.items() if name in needed]
