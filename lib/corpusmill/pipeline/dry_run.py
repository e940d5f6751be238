"""The dry run: what is stale and why, and what building it would take."""

from corpusmill.pipeline.planner import Plan, checked_plan
from corpusmill.pipeline.preview import preview
from corpusmill.pipeline.resolve import ResolvedBuild
from corpusmill.pipeline.stage import Stage
from corpusmill.store.records import Json


def dry_run(build: ResolvedBuild) -> Json:
    """Return what `build --dry-run --json` prints."""
    plan = checked_plan(build)
    if plan.input_read:
        build.input.check(plan.input_read)
    statuses = [plan.judge(stage) for stage in build.stages]
    stages: Json = {
        status.stage.name: {"state": status.state, "reason": status.reason} for status in statuses
    }
    stale = [status.stage for status in statuses if status.state == "stale"]
    estimates = {stage.name: stage.estimate(build) for stage in stale if stage.estimate}
    if to_sample := [stage.name for stage in stale if not stage.estimate]:
        estimates |= build.input.space_needed(plan, to_sample)
    for name, estimate in estimates.items():
        stages[name]["estimate"] = estimate
    for status in statuses:
        if status.stage.previewed and status.state != "skipped":
            stages[status.stage.name] |= _effects(build, plan, status.stage)
    return {
        "root": build.storage.location,
        "snapshot": build.previous.number if build.previous else None,
        "published": False,
        "stages": stages,
    }


def _effects(build: ResolvedBuild, plan: Plan, stage: Stage) -> Json:
    """What the stage did in the last snapshot, and would do now."""
    effects = {}
    if build.previous and stage.name in build.previous.stages:
        effects["last_effect"] = stage.shown(build.previous.manifest(stage.name).output)
    if stage.name in plan.built:
        effects["effect"] = stage.shown(plan.built[stage.name].output) | {"sample": False}
    elif effect := preview(build, plan, stage):
        effects["effect"] = effect
    return effects
