"""A grid of search settings: every combination of some values of each."""

import math
from collections.abc import Iterable, Mapping
from itertools import islice, product
from typing import Any

import numpy as np

from corpusmill.errors import InputError
from corpusmill.pipeline.settings import Settings, flatten, parse_assignments, require_known
from corpusmill.store.records import Json

MOST_POINTS = 1000


class Grid:
    def __init__(self, given: Mapping[str, Iterable[Any]]) -> None:
        if not isinstance(given, Mapping):
            raise InputError('grid must be a dict, such as {"search.k1": [0.9, 1.2]}')
        listed = {key: _listed(key, values) for key, values in flatten(given).items()}
        if math.prod(map(len, listed.values())) > MOST_POINTS:
            raise InputError(
                f"the grid has over {MOST_POINTS:,} points, and each searches for every topic. "
                "Give fewer settings or values."
            )
        self.axes = {key: _distinct(key, values) for key, values in listed.items()}
        """The checked values of each setting."""
        self.points: list[Json] = [
            dict(zip(self.axes, values, strict=True)) for values in product(*self.axes.values())
        ]
        """The last setting changes fastest."""
        if len(self.points) < 2:
            raise InputError(
                "the grid has only one point. Give several values, as in --grid search.k1=0.9,1.2. "
                "For a list such as search.fields, repeat --grid with each value."
            )


def parse_grid(assignments: Iterable[str]) -> dict[str, list[str]]:
    """Read `search.k1=0.9,1.2`. The commas of a setting that is a list are part of one value."""
    grid: dict[str, list[str]] = {}
    for assignment in assignments:
        if "=" not in assignment:
            raise InputError(f"--grid {assignment}: expected search.key=value,value")
        ((key, text),) = parse_assignments([assignment]).items()
        is_list = isinstance(Settings().flat().get(key), list)
        grid.setdefault(key, []).extend([text] if is_list else map(str.strip, text.split(",")))
    return grid


def _listed(key: str, values: Any) -> list[Any]:
    require_known([key])
    if not key.startswith("search."):
        raise InputError(
            f"{key} cannot be in a grid: only search.* settings change a ranking without a new "
            "build. Build a root for each value, and compare their runs."
        )
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"the grid needs a list of values for {key}, and not {values!r}")
    listed = list(islice(values, MOST_POINTS + 1))
    if not listed:
        raise InputError(f"the grid has no value for {key}")
    return listed


def _distinct(key: str, values: list[Any]) -> list[Any]:
    distinct = []
    for value in values:
        if isinstance(value, np.generic):
            value = value.item()
        elif isinstance(value, Mapping):  # weights, as `fields=` takes them
            value = [f"{name}={weight}" for name, weight in value.items()]
        checked = Settings().changed({key: value}).values[key]
        if checked not in distinct:
            distinct.append(checked)
    return distinct
