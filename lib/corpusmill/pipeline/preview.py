"""The dry run: what is stale and why, and what building it would take."""

from corpusmill.pipeline.estimates import embedding_cost, space_needed
from corpusmill.pipeline.guards import check_ingest
from corpusmill.pipeline.plan import checked_plan
from corpusmill.pipeline.request import Request
from corpusmill.store.records import Json


def preview(request: Request) -> Json:
    plan = checked_plan(request)
    if "ingest" in plan.built:
        check_ingest(request, plan.built["ingest"])
    steps = list(map(plan.judge, request.stages))
    stages: Json = {step.stage.name: {"state": step.state, "reason": step.reason} for step in steps}
    stale = [step.stage.name for step in steps if step.state == "stale"]
    if "embed" in stale:
        stages["embed"]["estimate"] = embedding_cost(request)
    if others := [name for name in stale if name != "embed"]:
        for name, estimate in space_needed(request, plan, others).items():
            stages[name]["estimate"] = estimate
    return {
        "root": request.storage.location,
        "snapshot": request.previous.number if request.previous else None,
        "published": False,
        "stages": stages,
    }
