"""The dry run: what is stale and why, and what building it would take."""

from corpusmill.pipeline.planner import checked_plan
from corpusmill.pipeline.resolve import ResolvedBuild
from corpusmill.store.records import Json


def dry_run(build: ResolvedBuild) -> Json:
    plan = checked_plan(build)
    if plan.input_read:
        build.input.check(plan.input_read)
    steps = [plan.judge(stage) for stage in build.stages]
    stages: Json = {step.stage.name: {"state": step.state, "reason": step.reason} for step in steps}
    stale = [step.stage for step in steps if step.state == "stale"]
    estimates = {stage.name: stage.estimate(build) for stage in stale if stage.estimate}
    if to_sample := [stage.name for stage in stale if not stage.estimate]:
        estimates |= build.input.space_needed(plan, to_sample)
    for name, estimate in estimates.items():
        stages[name]["estimate"] = estimate
    return {
        "root": build.storage.location,
        "snapshot": build.previous.number if build.previous else None,
        "published": False,
        "stages": stages,
    }
