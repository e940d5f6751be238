"""The filters that plug-ins provide."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from corpusmill.arrays import Array, to_numpy
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.registry import provided


@dataclass(frozen=True)
class DocumentFilter:
    """A filter of a plug-in, for `filters.plugins`. Its name is the rule in `dropped`."""

    name: str
    keep: Callable[[pa.Table], Any]
    """From a batch with the columns of the view `documents` to a Boolean for each row.

    It may give a list, or an Arrow or NumPy array. A null drops. A row's answer must not depend on
    the other rows.
    """


def filter_named(name: str) -> DocumentFilter:
    if name not in provided("filters"):
        installed = ", ".join(provided("filters")) or "none"
        raise InputError(
            f"filters.plugins has {name!r}, but the installed filters are: {installed}. "
            "Install its plug-in, or take it out of that setting."
        )
    return provided("filters")[name]


def kept_by(name: str, documents: pa.Table) -> Array:
    answers = filter_named(name).keep(documents)
    wanted = f"the filter {name} must give a Boolean for each of {len(documents)} documents"
    if not isinstance(answers, pa.ChunkedArray):
        try:
            answers = pa.array(answers if isinstance(answers, Iterable) else [answers])
        except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
            raise CorpusmillError(f"{wanted}: {error}") from None
    if answers.type not in (pa.bool_(), pa.null()) or len(answers) != len(documents):
        raise CorpusmillError(f"{wanted}, and gave {len(answers)} of the type {answers.type}")
    return to_numpy(answers.cast(pa.bool_()).fill_null(False))
