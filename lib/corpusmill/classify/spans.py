"""Entities from BIO or IO tags. As in conlleval, an I after anything else starts one too."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from corpusmill.store.arrays import Array, offsets_of

OUTSIDE = "O"


def marks_entities(tags: Collection[str]) -> bool:
    """Otherwise each token stands for itself, as with parts of speech."""
    return OUTSIDE in tags or all(re.match("[BI]-.", tag) for tag in tags)


def spans(
    names: Sequence[str], tags: Array, lengths: Array, entities: bool
) -> tuple[Array, Array, Array]:
    """First token, last token and type of each. `tags` are places in `names`."""
    types = np.array([re.sub("^[BI]-", "", name) if entities else name for name in names], object)
    kinds = np.unique(types, return_inverse=True)[1][tags]
    begins = np.array([name.startswith("B-") or not entities for name in names], bool)[tags]
    begins[1:] |= kinds[1:] != kinds[:-1]
    begins[offsets_of(lengths)[:-1]] = True
    firsts = np.flatnonzero(begins)
    lasts, inside = (
        np.append(firsts[1:], len(tags))[: len(firsts)] - 1,
        types[tags[firsts]] != OUTSIDE,
    )
    return firsts[inside], lasts[inside], types[tags[firsts[inside]]]
