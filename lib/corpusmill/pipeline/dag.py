"""The order of the stages, which follows from the tables that they read and write.

Settings have a say, since they switch stages on and make one query another.
"""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache

from corpusmill.errors import CorpusmillError, InputError
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.registry import by_name, every_stage, provided
from corpusmill.store.table import Table

_DEFAULTS = Settings()


@cache
def stages() -> dict[str, Stage]:
    """Every stage, each after those that it reads from by default."""
    return _in_order(provided("stages"), _DEFAULTS)


def switched_on(settings: Settings) -> dict[str, Stage]:
    """The stages that these settings do not switch off, in the order in which they run."""
    on = {name: stage for name, stage in provided("stages").items() if not stage.is_off(settings)}
    return _in_order(on, settings)


def _in_order(listed: dict[str, Stage], settings: Settings) -> dict[str, Stage]:
    """Order stages by their subjects, but put each just before the first that needs it."""
    ordered: dict[str, Stage] = {}

    def add(name: str, waiting: tuple[str, ...]) -> None:
        if name in waiting:
            circle = ", ".join(waiting[waiting.index(name) :])
            raise InputError(f"with these settings, these stages read from one another: {circle}")
        if name not in ordered:
            for earlier in sorted(prerequisites(name, settings), key=list(listed).index):
                add(earlier, (*waiting, name))
            ordered[name] = listed[name]

    needed = {parent for name in listed for parent in parents(name, settings)}
    for name in sorted(listed, key=needed.__contains__):
        add(name, ())
    return ordered


@cache
def writers() -> dict[str, str]:
    """The stage that writes each table."""
    by_name("tables", (table for stage in every_stage() for table in stage.writes))
    return {table.name: stage.name for stage in every_stage() for table in stage.writes}


def possible_inputs(stage: Stage) -> list[Table]:
    """The tables that a stage declares, and those that narrow them."""
    declared = {table.name for table in stage.reads}
    if unwritten := declared - writers().keys():
        raise CorpusmillError(
            f"the {stage.name} stage reads {min(unwritten)}, which no stage writes"
        )
    if stage.unfiltered:
        return list(stage.reads)
    narrowing = (table for other in every_stage() for table in other.writes if table.narrows)
    return [*stage.reads, *(table for table in narrowing if declared.issuperset(table.narrows))]


def inputs(stage: Stage, settings: Settings) -> list[Table]:
    """The possible inputs of a stage, less those whose writers are switched off."""
    known, tables = provided("stages"), possible_inputs(stage)
    return [table for table in tables if not known[writers()[table.name]].is_off(settings)]


def parents(name: str, settings: Settings = _DEFAULTS) -> list[str]:
    tables = inputs(provided("stages")[name], settings)
    return list(dict.fromkeys(writers()[table.name] for table in tables))


def prerequisites(name: str, settings: Settings) -> list[str]:
    """The stages that a stage reads from, and those that it queries."""
    queried = provided("stages")[name].dependencies(settings)
    return parents(name, settings) + [each.stage for each in queried]


def lineage(name: str, settings: Settings = _DEFAULTS) -> set[str]:
    """The stage and all that it reads from."""
    return {name}.union(*(lineage(parent, settings) for parent in parents(name, settings)))


def needs_of(name: str) -> set[str]:
    """What the input must hold for the stage to run."""
    return {need for earlier in lineage(name) for need in stages()[earlier].needs}


def default_stages() -> list[str]:
    return [name for name, stage in switched_on(_DEFAULTS).items() if stage.runs == "by default"]


def named(names: Iterable[str] | None) -> set[str]:
    """The stages that `--stages` stands for; by default, those that run unasked."""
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
    return wanted


def select(names: Iterable[str], settings: Settings) -> list[Stage]:
    """These stages, those that settings switch on, and all that they need, in order."""
    ordered = switched_on(settings)
    chosen = {*names, *(name for name, stage in ordered.items() if stage.switch or not stage.reads)}
    for name in reversed(ordered):
        if name in chosen:
            chosen.update(prerequisites(name, settings))
    return [stage for name, stage in ordered.items() if name in chosen]
