"""Entities from IO, BIO, BIOES or BILOU tags. As in conlleval, a stray I starts one too."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from corpusmill.arrays import Array, offsets_of

OUTSIDE = "O"
_PREFIX = re.compile("^[BIESLU]-|^[BI]$")


def marks_entities(tags: Collection[str]) -> bool:
    """Whether the tags form spans. If not, each token is its own, as with parts of speech."""
    return OUTSIDE in tags or all(map(_PREFIX.match, tags))


def spans(
    names: Sequence[str], tags: Array, lengths: Array, entities: bool
) -> tuple[Array, Array, Array]:
    """Return each span's first token, last token and type. `tags` index `names`."""
    types = np.array([_PREFIX.sub("", n) or "entity" for n in names] if entities else names, object)
    roles = np.array([name[0] if _PREFIX.match(name) else "I" for name in names])
    kinds = np.unique(types, return_inverse=True)[1][tags]
    begins = np.isin(roles, [*"BSU"])[tags] | (not entities)
    begins[1:] |= (kinds[1:] != kinds[:-1]) | np.isin(roles, [*"ELSU"])[tags[:-1]]
    begins[offsets_of(lengths)[:-1]] = True
    firsts = np.flatnonzero(begins)
    lasts = np.append(firsts[1:], len(tags))[: len(firsts)] - 1
    inside = types[tags[firsts]] != OUTSIDE
    return firsts[inside], lasts[inside], types[tags[firsts[inside]]]
