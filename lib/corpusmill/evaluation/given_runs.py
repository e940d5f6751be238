"""Naming and scoring the runs that a user gives, as files or in memory."""

import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Number
from typing import Any

from corpusmill.errors import InputError
from corpusmill.evaluation.in_memory import Source, is_file, is_table
from corpusmill.evaluation.matching import check_run
from corpusmill.evaluation.run_files import read_run
from corpusmill.evaluation.scoring import Evaluator
from corpusmill.evaluation.systems import System


def score_run(
    evaluator: Evaluator,
    name: str,
    source: Source,
    depth: int | None,
    drop_query_id: bool,
    endpoint: str | None,
) -> System:
    label = os.fspath(source) if is_file(source) else f"runs[{name!r}]"
    run = read_run(source, endpoint, label)
    check_run(label, run, evaluator.qrels)
    if drop_query_id:
        for topic, results in run.items():
            results.pop(topic, None)
    return System(evaluator.score(run.items(), depth), len(run.keys() - evaluator.qrels.keys()))


def given_runs(runs: Any) -> dict[str, Source] | list[str]:
    """Return the runs by name, or else the paths of files. One run in memory is named `run`."""
    if is_table(runs) or _is_one_run(runs):
        return {"run": runs}
    if isinstance(runs, Mapping):
        return {str(name): run for name, run in runs.items()}
    files = [runs] if is_file(runs) or not isinstance(runs, Iterable) else list(runs)
    if not all(map(is_file, files)):
        raise InputError('runs that are no files need names, as in runs={"mine": run}')
    return list(dict.fromkeys(map(os.fspath, files)))


def _is_one_run(runs: Any) -> bool:
    """Whether it is `{topic: {document: score}}`, one level less deep than such runs by name."""
    if not isinstance(runs, Mapping):
        return False
    inner = (one for each in runs.values() if isinstance(each, Mapping) for one in each.values())
    return isinstance(next(inner, None), Number)


def named_runs(runs: dict[str, Source] | list[str], models: Sequence[str]) -> dict[str, Source]:
    """A file without a name goes by its own, or by its path where that would be ambiguous."""
    if isinstance(runs, dict):
        for name in runs:
            if not name or name in models:
                raise InputError(f"a run needs a name of its own, and not {name!r}")
        return runs
    names = [os.path.basename(location) for location in runs]
    taken = [*names, *models]
    paths = [f"./{location}" if location in names else location for location in runs]
    chosen = [n if taken.count(n) == 1 else path for n, path in zip(names, paths, strict=True)]
    return dict(zip(chosen, runs, strict=True))
