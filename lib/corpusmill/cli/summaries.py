"""What a build, a root and its upkeep come to, as lines for a person."""

import os
import shlex
from collections.abc import Iterator
from datetime import timedelta

from corpusmill.cli.printing import counts, harmless, table
from corpusmill.store.records import Json

_BLOCKS_SHOWN = 20


def _size(size_bytes: int) -> str:
    for unit, name, least in ((1e12, "TB", 1e13), (1e9, "GB", 1e10), (1e6, "MB", 1e5)):
        if size_bytes >= least:
            return f"{size_bytes / unit:,.1f} {name}"
    return f"{size_bytes / 1e3:.0f} kB"


def tables(described: Json) -> Iterator[str]:
    return table(
        [
            {
                "table": name + " (behind)" * t["behind"],
                "rows": t["rows"],
                "files": len(t["files"]),
                "size": _size(t["bytes"]),
            }
            for name, t in described.items()
        ]
    )


def status(state: Json) -> Iterator[str]:
    if state["snapshot"] is None:
        yield "Nothing is published yet."
    else:
        yield "Snapshot {snapshot} of {created}: {documents:,} documents".format_map(state)
        if state["restores"]:
            yield f"It is a rollback to snapshot {state['restores']}."
        yield f"Records: {counts(state['records'])}"
        if state["skipped"]:
            yield "Skipped: " + harmless(
                ", ".join(f"{k} ({n:,})" for k, n in state["skipped"].items())
            )
        yield f"Links: {counts(state['links'])}"
        yield from table(
            [
                {
                    "stage": name,
                    "seconds": round(stage["seconds"], 1),
                    "size": _size(stage["bytes"]),
                    "state": "behind" if stage["behind"] else "current",
                }
                for name, stage in state["stages"].items()
            ]
        )
        for stage in state["stages"].values():
            yield from (f"Note: {harmless(warning)}" for warning in stage["warnings"])
    if blocks := state["blocks"]:
        shown = (
            ""
            if len(blocks) <= _BLOCKS_SHOWN
            else f"; the first {_BLOCKS_SHOWN}, or all with --json"
        )
        yield f"Blocks ({len(blocks):,}{shown}):"
        yield from (f"  {line}" for line in blocks[:_BLOCKS_SHOWN])
    run = state["last_run"]
    if run and run["exit_code"]:
        yield f"The last run failed with exit code {run['exit_code']}:"
        yield from (f"  {harmless(line)}" for line in run["error"].split("\n"))


def _preview(steps: Json) -> Iterator[str]:
    estimates = {name: step["estimate"] for name, step in steps.items() if "estimate" in step}
    columns = {"output": "bytes", "scratch": "scratch_bytes"} if estimates else {}
    yield from table(
        [
            {"stage": name, "state": step["state"]}
            | {
                c: _size(estimates[name][k]) if name in estimates else ""
                for c, k in columns.items()
            }
            | {"reason": step["reason"]}
            for name, step in steps.items()
        ]
    )
    if estimates:
        output = _size(sum(each["bytes"] for each in estimates.values()))
        scratch = _size(max(each["scratch_bytes"] for each in estimates.values()))
        yield f"Estimated from a sample: {output} of output, and up to {scratch} of scratch space."
    if cost := estimates.get("embed"):
        time = timedelta(seconds=max(round(cost["core_seconds"]), 1))
        yield f"Documents to embed: about {cost['documents']:,}. On one such core: {time}."


def build_summary(result: Json) -> Iterator[str]:
    if "records" not in result:
        yield from _preview(result["stages"])
        return
    relative = result["root"] if "://" in result["root"] else os.path.relpath(result["root"])
    root = shlex.quote(harmless(result["root"] if relative.startswith("..") else relative))
    if not result["published"]:
        yield f"Nothing to do: snapshot {result['snapshot']} of {root} is current."
        return
    yield (
        f"Published snapshot {result['snapshot']} of {root} in {result['seconds']:.0f} s: "
        f"{result['documents']:,} documents, {result['links']['kept']:,} links."
    )
    if result["changes"] and result["snapshot"] > 1:
        yield f"Documents: {counts(result['changes'])}."
    yield f"Records: {counts(result['records'])}."
    if result["records"]["rejected"] or result["links"]["rejected"]:
        yield f"See what was rejected: corpusmill rejects {root}"
    ready = {name for name, step in result["stages"].items() if step["state"] != "skipped"}
    if "report" in result:
        yield f"Open its report in a browser: {harmless(result['report'])}"
    yield "Try next:"
    for question in result.get("examples") or _first_question(ready):
        name, _, rest = question.partition(" ")
        yield f"  corpusmill {name} {root} {rest}".rstrip()


def _first_question(ready: set[str]) -> list[str]:
    return [
        'search "your words"' if "idf" in ready else "ranks" if "pagerank" in ready else "status"
    ]


def verification(result: Json) -> Iterator[str]:
    for found in result["problems"]:
        yield harmless(": ".join(filter(None, (found["file"], found["problem"]))))
    if result["ok"]:
        rebuilt = ", and it equals a rebuild" if result["rebuilt"] else ""
        yield (
            "Snapshot {snapshot} is sound: {files:,} files, {invariants} invariants".format_map(
                result
            )
            + rebuilt
            + "."
        )


def changes(result: Json) -> Iterator[str]:
    if "output" in result:
        totals = {kind: count for kind, count in result.items() if kind != "output"}
        yield f"Wrote {result['output']}: {counts(totals)}."
        return
    for kind, ids in result.items():
        yield from (f"{kind:7}  {id}" for id in ids)
    yield f"Documents: {counts({kind: len(ids) for kind, ids in result.items()})}."


def restoration(result: Json) -> Iterator[str]:
    yield "Published snapshot {snapshot}, which is snapshot {restores} again.".format_map(result)


def migration(result: Json) -> Iterator[str]:
    if result["migrated"]:
        yield harmless("Migrated {root} from format {from_format} to {format}.".format_map(result))
    else:
        yield harmless("Nothing to do: {root} has format {format}.".format_map(result))


def garbage(result: Json) -> Iterator[str]:
    if result["busy"]:
        yield "Nothing was removed: a build, a refresh or another gc is running."
        return
    snapshots = ", ".join(map(str, result["snapshots"])) or "none"
    done = "Would remove" if result["dry_run"] else "Removed"
    yield f"{done} {len(result['files']):,} files, {_size(result['bytes'])}."
    yield f"Snapshots among them: {snapshots}."
