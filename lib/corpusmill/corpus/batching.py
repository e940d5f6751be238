"""Fitting the work of counting to a task: segments go into groups, and sentences into runs."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from corpusmill.arrays import Array, offsets_of, run_starts, sorted_union
from corpusmill.corpus.segments import Segment


def in_groups(
    segments: list[Segment], share: Callable[[Segment], float], slots: int
) -> list[list[Segment]]:
    """As many segments together as fit a task, of which each takes its `share`.

    Segments that are counted together leave fewer keys to shuffle and merge. Every slot still
    gets a group.
    """
    largest_first = sorted(segments, key=share, reverse=True)
    groups, start = [], 0
    while start < len(segments):
        largest = share(largest_first[start])
        together = max(int(1 / largest), 1) if largest else len(segments)
        dealt = largest_first[start : start + together * slots]
        groups += [dealt[first::slots] for first in range(min(slots, len(dealt)))]
        start += len(dealt)
    return groups


def shared_codes(ids_of_each: list[Array]) -> tuple[Array, list[Array]]:
    """One dictionary for several segments, from the word id of each of their codes, or -1.

    Returns the distinct ids in order, and for each segment the place of each code among them. A
    code without an id gets the place after the last.
    """
    distinct = sorted_union([ids[ids >= 0] for ids in ids_of_each])
    places = [np.where(ids >= 0, distinct.searchsorted(ids), len(distinct)) for ids in ids_of_each]
    return distinct, [each.astype(np.int32) for each in places]


def sentence_runs(codes: Array, lengths: Array, most_tokens: int) -> Iterator[tuple[Array, Array]]:
    """Codes and sentence lengths in runs of whole sentences, each of about so many tokens."""
    offsets = offsets_of(lengths)
    with_markers = offsets[:-1] + 2 * np.arange(len(lengths))
    firsts = np.flatnonzero(run_starts(with_markers // most_tokens)).tolist()
    for first, end in pairwise([*firsts, len(lengths)]):
        yield codes[offsets[first] : offsets[end]], lengths[first:end]
