"""The order in which a run takes its stages, when some of them may run side by side."""

from collections.abc import Collection, Sequence

from corpusmill.pipeline import dag
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage


def next_stage(
    waiting: Sequence[Stage], running: Collection[str], settings: Settings
) -> Stage | None:
    """The first stage that can start now. Beside others, it must share slots and need none."""
    if not running:
        return waiting[0]
    unfinished = {*running, *(stage.name for stage in waiting)}
    for stage in waiting:
        if stage.shares_slots and unfinished.isdisjoint(dag.prerequisites(stage.name, settings)):
            return stage
    return None


def fusable_after(first: Stage, waiting: Sequence[Stage], settings: Settings) -> list[Stage]:
    """The stages that read what a task of `first` writes, and nothing that this task lacks."""
    read, written = set(dag.inputs(first, settings)), set(first.writes)
    fusable = []
    for stage in waiting:
        inputs = set(dag.inputs(stage, settings))
        if stage.segment_work and inputs & written and inputs <= read | written:
            fusable.append(stage)
            written.update(stage.writes)
    return fusable
